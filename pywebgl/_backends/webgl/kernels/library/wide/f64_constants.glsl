// Written by tests/support/float64_constants.py. A series is mpmath's Chebyshev fit to its function less 1,
// with the fewest terms that are within 2^-62. Coefficients are signed units of 2^-63, highest power first.

const uvec2 F64_DEGREE = uvec2(0xa2529d39u, 0x3f91df46u);  // pi / 180
const uvec2 F64_RADIAN = uvec2(0x1a63c1f8u, 0x404ca5dcu);  // 180 / pi
const Ext EXT_THIRD = Ext(0xaaaaaaabu, 0xaaaaaaaau, 0xfffffffeu, 0u);  // mpf(1) / 3
const Ext EXT_LN2 = Ext(0xd1cf79acu, 0xb17217f7u, 0xffffffffu, 0u);  // log(2)
const Ext EXT_LOG2_E = Ext(0x5c17f0bcu, 0xb8aa3b29u, 0x0u, 0u);  // 1 / log(2)
const Ext EXT_LOG10_2 = Ext(0xfbcff799u, 0x9a209a84u, 0xfffffffeu, 0u);  // log10(2)
const Ext EXT_HALF_PI = Ext(0x2168c235u, 0xc90fdaa2u, 0x0u, 0u);  // pi / 2
const Ext EXT_ONE_OVER_PI = Ext(0x4e44152au, 0xa2f9836eu, 0xfffffffeu, 0u);  // 1 / pi
const Ext EXT_ROOT_PI = Ext(0xa77b553du, 0xe2dfc48du, 0x0u, 0u);  // sqrt(pi)
const Ext EXT_TWO_OVER_ROOT_PI = Ext(0x14db688du, 0x906eba82u, 0x0u, 0u);  // 2 / sqrt(pi)
const Ext EXT_DIGAMMA_2 = Ext(0x049e70b6u, 0xd8773039u, 0xfffffffeu, 0u);  // digamma(2)
const Ext EXT_STIRLING_OFFSET = Ext(0x4beb4a69u, 0xd67f1c86u, 0xfffffffeu, 0u);  // (log(2 * pi) - 1) / 2

// The binary digits of 2 / pi. Three words lie before the point.
const uint EXT_TWO_OVER_PI_WORDS[39] = uint[](
    0x00000000u, 0x00000000u, 0x00000000u, 0xa2f9836eu, 0x4e441529u, 0xfc2757d1u, 0xf534ddc0u, 0xdb629599u,
    0x3c439041u, 0xfe5163abu, 0xdebbc561u, 0xb7246e3au, 0x424dd2e0u, 0x06492eeau, 0x09d1921cu, 0xfe1deb1cu,
    0xb129a73eu, 0xe88235f5u, 0x2ebb4484u, 0xe99c7026u, 0xb45f7e41u, 0x3991d639u, 0x835339f4u, 0x9c845f8bu,
    0xbdf9283bu, 0x1ff897ffu, 0xde05980fu, 0xef2f118bu, 0x5a0a6d1fu, 0x6d367ecfu, 0x27cb09b7u, 0x4f463f66u,
    0x9e5fea2du, 0x7527bac7u, 0xebe5f17bu, 0x3d0739f7u, 0x8a5292eau, 0x6bfb5fb1u, 0x1f8d5d08u);

// expm1(x) / x at x = z * log(2), for z from -0.5 to 0.5001.
const uvec2 EXT_EXP2_TERMS[13] = uvec2[](
    uvec2(0x01168520u, 0x00000000u), uvec2(0x1468fa96u, 0x00000000u), uvec2(0x60969bd0u, 0x00000001u),
    uvec2(0xdb72c2aeu, 0x00000015u), uvec2(0x5573c8b7u, 0x0000013bu), uvec2(0x5fe34ad2u, 0x00000ffeu),
    uvec2(0x788df457u, 0x0000b897u), uvec2(0xa2836decu, 0x0007482au), uvec2(0xff20fb1bu, 0x003f088au),
    uvec2(0x704a0c47u, 0x01c6b08du), uvec2(0xd641da38u, 0x0a3fe9ffu), uvec2(0xf473de6au, 0x2c5c85fdu),
    uvec2(0x00000000u, 0x00000000u));

Ext ext_exp2_series(Ext z) {
    uvec3 variable = ext_variable(z);
    uvec2 sum = EXT_EXP2_TERMS[0];
    for (int i = 0; i < ROUNDS(12); i++) {
        sum = ext_horner_step(sum, variable, EXT_EXP2_TERMS[i + 1]);
    }
    return ext_one_plus(sum);
}

// atanh(x) / x at x = sqrt(z), for z from 0 to 0.0295.
const uvec2 EXT_ATANH_TERMS[9] = uvec2[](
    uvec2(0x87e067fbu, 0x087d6c91u), uvec2(0x20b61cd3u, 0x087a9d89u), uvec2(0xcf9f90d4u, 0x09d90903u),
    uvec2(0xc5a2ccaau, 0x0ba2e6d8u), uvec2(0x287911ccu, 0x0e38e393u), uvec2(0x41e040aeu, 0x12492492u),
    uvec2(0x999ef437u, 0x19999999u), uvec2(0xaaaaa926u, 0x2aaaaaaau), uvec2(0x00000000u, 0x00000000u));

Ext ext_atanh_series(Ext z) {
    uvec3 variable = ext_variable(z);
    uvec2 sum = EXT_ATANH_TERMS[0];
    for (int i = 0; i < ROUNDS(8); i++) {
        sum = ext_horner_step(sum, variable, EXT_ATANH_TERMS[i + 1]);
    }
    return ext_one_plus(sum);
}

// sin(x) / x at x = sqrt(z), for z from 0 to 0.617.
const uvec2 EXT_SIN_TERMS[8] = uvec2[](
    uvec2(0xff95591du, 0xffffffffu), uvec2(0x58481f15u, 0x00000000u), uvec2(0x3375b21cu, 0xffffffcau),
    uvec2(0xe3a53130u, 0x0000171du), uvec2(0xf97f9de1u, 0xfff97f97u), uvec2(0x1111109du, 0x01111111u),
    uvec2(0xaaaaaaaeu, 0xeaaaaaaau), uvec2(0x00000000u, 0x00000000u));

Ext ext_sin_series(Ext z) {
    uvec3 variable = ext_variable(z);
    uvec2 sum = EXT_SIN_TERMS[0];
    for (int i = 0; i < ROUNDS(7); i++) {
        sum = ext_horner_step(sum, variable, EXT_SIN_TERMS[i + 1]);
    }
    return ext_one_plus(sum);
}

// cos(x) at x = sqrt(z), for z from 0 to 0.617.
const uvec2 EXT_COS_TERMS[8] = uvec2[](
    uvec2(0xf9c22869u, 0xffffffffu), uvec2(0x7ba5b1fau, 0x00000004u), uvec2(0x3611b1b8u, 0xfffffdb0u),
    uvec2(0x00cd8e74u, 0x0000d00du), uvec2(0xd27d8c15u, 0xffd27d27u), uvec2(0x55554d9au, 0x05555555u),
    uvec2(0x0000003au, 0xc0000000u), uvec2(0x00000000u, 0x00000000u));

Ext ext_cos_series(Ext z) {
    uvec3 variable = ext_variable(z);
    uvec2 sum = EXT_COS_TERMS[0];
    for (int i = 0; i < ROUNDS(7); i++) {
        sum = ext_horner_step(sum, variable, EXT_COS_TERMS[i + 1]);
    }
    return ext_one_plus(sum);
}

// atan(x) / x at x = sqrt(z), for z from 0 to 0.25.
const uvec2 EXT_ATAN_TERMS[14] = uvec2[](
    uvec2(0xe262e73cu, 0xfef08f22u), uvec2(0x9c1b9f39u, 0x0302a997u), uvec2(0xa03391a0u, 0xfb42fc0au),
    uvec2(0x5ced4012u, 0x05de7427u), uvec2(0xc311f6f7u, 0xf94e9fbeu), uvec2(0x9baaacf4u, 0x0785f71fu),
    uvec2(0x6607dff5u, 0xf7779f20u), uvec2(0x8bb25453u, 0x09d89ac7u), uvec2(0x5a51dd51u, 0xf45d1767u),
    uvec2(0x2fbd596du, 0x0e38e38du), uvec2(0xbbc75486u, 0xedb6db6du), uvec2(0x998d5d1eu, 0x19999999u),
    uvec2(0x55556158u, 0xd5555555u), uvec2(0xfffffffeu, 0xffffffffu));

Ext ext_atan_series(Ext z) {
    uvec3 variable = ext_variable(z);
    uvec2 sum = EXT_ATAN_TERMS[0];
    for (int i = 0; i < ROUNDS(13); i++) {
        sum = ext_horner_step(sum, variable, EXT_ATAN_TERMS[i + 1]);
    }
    return ext_one_plus(sum);
}

// erf(x) / x * sqrt(pi) / 2 at x = sqrt(z), for z from 0 to 0.25.
const uvec2 EXT_ERF_TERMS[10] = uvec2[](
    uvec2(0xbdae57c0u, 0xfffffee9u), uvec2(0xb44cfd63u, 0x00000c2bu), uvec2(0x2b55f68au, 0xffff910fu),
    uvec2(0x1f95f803u, 0x00038037u), uvec2(0x8bcae594u, 0xffe72cfeu), uvec2(0xeb5e440bu, 0x0097b425u),
    uvec2(0xf3dfa4bau, 0xfcf3cf3cu), uvec2(0xcccc7adbu, 0x0cccccccu), uvec2(0x555555f4u, 0xd5555555u),
    uvec2(0x00000000u, 0x00000000u));

Ext ext_erf_series(Ext z) {
    uvec3 variable = ext_variable(z);
    uvec2 sum = EXT_ERF_TERMS[0];
    for (int i = 0; i < ROUNDS(9); i++) {
        sum = ext_horner_step(sum, variable, EXT_ERF_TERMS[i + 1]);
    }
    return ext_one_plus(sum);
}

// erfc(x) * exp(x * x) * (1 + 2 * x) at x = 4 * (1 + z) / (1 - z), for z from -0.778 to 0.778.
const uvec2 EXT_ERFC_TERMS[24] = uvec2[](
    uvec2(0xf27fcd42u, 0x00000002u), uvec2(0xfa400d27u, 0x00000004u), uvec2(0x70236763u, 0xffffffe1u),
    uvec2(0x380ad0b3u, 0xffffffd6u), uvec2(0x07a4de6eu, 0x000000ecu), uvec2(0xdf5a1647u, 0x000000a4u),
    uvec2(0x44a2cdb4u, 0xfffff914u), uvec2(0x54b21fc8u, 0x00000273u), uvec2(0xc9172ca8u, 0x00002fe4u),
    uvec2(0xa2b08113u, 0xffffa1deu), uvec2(0x772354d9u, 0xffff3353u), uvec2(0x0a799941u, 0x0004ef81u),
    uvec2(0x6544a661u, 0xfff97883u), uvec2(0x5c7f37edu, 0xffe72b56u), uvec2(0x43ad9dc6u, 0x00a4e339u),
    uvec2(0xf6892770u, 0xfded3b8eu), uvec2(0xda009b5fu, 0x04c1e7b7u), uvec2(0x0da8b7f9u, 0xf7827c90u),
    uvec2(0x7092f77au, 0x0bff7002u), uvec2(0xe0b81208u, 0xf31126e1u), uvec2(0x7d29c9b1u, 0x08b7677eu),
    uvec2(0x66fd79ecu, 0x01f7f5dfu), uvec2(0xab5d71b8u, 0xee20e52eu), uvec2(0x4febf656u, 0x1dd2c8b7u));

Ext ext_erfc_series(Ext z) {
    uvec3 variable = ext_variable(z);
    uvec2 sum = EXT_ERFC_TERMS[0];
    for (int i = 0; i < ROUNDS(23); i++) {
        sum = ext_horner_step(sum, variable, EXT_ERFC_TERMS[i + 1]);
    }
    return ext_one_plus(sum);
}

// loggamma(2 + x) / x / digamma(2) at x = z, for z from -0.5 to 0.5001.
const uvec2 EXT_LGAMMA_TERMS[20] = uvec2[](
    uvec2(0xe061ec34u, 0x00000143u), uvec2(0xae4bc266u, 0xfffffd56u), uvec2(0x8463bf52u, 0x00000407u),
    uvec2(0x1712d41eu, 0xfffff776u), uvec2(0x4b81b3bbu, 0x00001301u), uvec2(0x0d78ac00u, 0xffffd76du),
    uvec2(0x255d5194u, 0x000056cbu), uvec2(0x746c6cdeu, 0xffff44bau), uvec2(0x443ca66bu, 0x000196e4u),
    uvec2(0xd8ba9c0fu, 0xfffc8499u), uvec2(0xcd073199u, 0x0007b55eu), uvec2(0x8232e192u, 0xffeeb44fu),
    uvec2(0xd2356a2bu, 0x00278086u), uvec2(0xd1fbc78cu, 0xffa38e29u), uvec2(0x9b694bb6u, 0x00e00799u),
    uvec2(0x32c73644u, 0xfdc394c4u), uvec2(0x868e552eu, 0x063b1ed4u), uvec2(0xb22b70adu, 0xeb9bd80du),
    uvec2(0x6cbfd01fu, 0x61a0e23fu), uvec2(0x00000001u, 0x00000000u));

Ext ext_lgamma_series(Ext z) {
    uvec3 variable = ext_variable(z);
    uvec2 sum = EXT_LGAMMA_TERMS[0];
    for (int i = 0; i < ROUNDS(19); i++) {
        sum = ext_horner_step(sum, variable, EXT_LGAMMA_TERMS[i + 1]);
    }
    return ext_one_plus(sum);
}

// (loggamma(x) - (x - 0.5) * log(x) + x - log(2 * pi) / 2) * 12 * x at x = 8 / sqrt(z), for z from 0 to 1.
const uvec2 EXT_STIRLING_TERMS[8] = uvec2[](
    uvec2(0xfff7fdcau, 0xffffffffu), uvec2(0x00989238u, 0x00000000u), uvec2(0xf43c04e1u, 0xffffffffu),
    uvec2(0x4afb920cu, 0x00000001u), uvec2(0x7c583bebu, 0xffffffc5u), uvec2(0x3813728au, 0x00001381u),
    uvec2(0xeeeeefa1u, 0xffeeeeeeu), uvec2(0xffffffffu, 0xffffffffu));

Ext ext_stirling_series(Ext z) {
    uvec3 variable = ext_variable(z);
    uvec2 sum = EXT_STIRLING_TERMS[0];
    for (int i = 0; i < ROUNDS(7); i++) {
        sum = ext_horner_step(sum, variable, EXT_STIRLING_TERMS[i + 1]);
    }
    return ext_one_plus(sum);
}

// (log(x) - 0.5 / x - digamma(x)) * 12 * x * x at x = 8 / sqrt(z), for z from 0 to 1.
const uvec2 EXT_DIGAMMA_TERMS[9] = uvec2[](
    uvec2(0x000aa252u, 0x00000000u), uvec2(0xff6268d5u, 0xffffffffu), uvec2(0x07f409e7u, 0x00000000u),
    uvec2(0x7e6eb1c4u, 0xffffffffu), uvec2(0xa2e66d9du, 0x0000000bu), uvec2(0x6666d737u, 0xfffffe66u),
    uvec2(0x18617b34u, 0x00006186u), uvec2(0xcccccd35u, 0xffccccccu), uvec2(0xffffffffu, 0xffffffffu));

Ext ext_digamma_series(Ext z) {
    uvec3 variable = ext_variable(z);
    uvec2 sum = EXT_DIGAMMA_TERMS[0];
    for (int i = 0; i < ROUNDS(8); i++) {
        sum = ext_horner_step(sum, variable, EXT_DIGAMMA_TERMS[i + 1]);
    }
    return ext_one_plus(sum);
}

// (psi(1, x) - 0.5 / x / x) * x at x = 8 / sqrt(z), for z from 0 to 1.
const uvec2 EXT_TRIGAMMA_TERMS[9] = uvec2[](
    uvec2(0xfffdd40eu, 0xffffffffu), uvec2(0x00230ca4u, 0x00000000u), uvec2(0xfdfbcd18u, 0xffffffffu),
    uvec2(0x26c874afu, 0x00000000u), uvec2(0xbbbc277bu, 0xfffffffbu), uvec2(0x0c30ae5eu, 0x000000c3u),
    uvec2(0xbbbbbdbbu, 0xffffbbbbu), uvec2(0x55555542u, 0x00555555u), uvec2(0x00000000u, 0x00000000u));

Ext ext_trigamma_series(Ext z) {
    uvec3 variable = ext_variable(z);
    uvec2 sum = EXT_TRIGAMMA_TERMS[0];
    for (int i = 0; i < ROUNDS(8); i++) {
        sum = ext_horner_step(sum, variable, EXT_TRIGAMMA_TERMS[i + 1]);
    }
    return ext_one_plus(sum);
}
