// GLSL's % is undefined for negative numbers, and slow enough to keep for coordinates far outside.
int wrap_coordinate(int at, int extent) {
    int near = at < 0 ? at + extent : at >= extent ? at - extent : at;
    if (within(near, extent)) return near;
    return at < 0 ? extent - 1 - ~at % extent : at % extent;
}

// Once a fragment has used up Mesa's allowance of rounds, every loop ends after its first.
bool loops_were_cut_short() {
    uint rounds = 0u;
    for (uint bits = 7u ^ OPAQUE_ZERO; bits != 0u; bits &= bits - 1u) rounds++;
    return rounds != 3u;
}
