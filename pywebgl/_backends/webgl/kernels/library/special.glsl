// erfinv(x) / x is smooth in w = -ln(1 - x^2). These are mpmath's Chebyshev fits to it: in w - 2.5 for w up to 5,
// and in sqrt(w) - 3 from there to 16, which no float32 under 1 passes.
vec4 erfinv_of(vec4 x) {
    vec4 w = -log_of(opaque(1.0 - x) * opaque(1.0 + x)), s = w - 2.5, t = sqrt(abs(w)) - 3.0;
    vec4 body = 0.00021722 + s * (-4.5334627e-6 + s * (-3.1733455e-6 + s * 3.5618083e-7));
    body = 1.501409 + s * (0.24664038 + s * (-0.0041759927 + s * (-0.0012532782 + s * body)));
    vec4 tail = -0.0076311496 + t * (0.0058632568 + t * (-0.0035953645 + t * 0.0010787396));
    tail = 2.8329773 + t * (1.0016727 + t * (0.009419494 + t * tail));
    return with_sign_of(select(is_finite(w), x * select(lessThan(w, vec4(5)), body, tail), w), x);
}
