// `which ? yes : no` with no branch. SwiftShader's time to compile doubles with each branch inside a loop, and
// `?:`, `&&` and `||` are all branches. So this library uses pick(), all() and any().
uint pick(bool which, uint yes, uint no) { return no ^ (yes ^ no) & 0u - uint(which); }
int pick(bool which, int yes, int no) { return no ^ (yes ^ no) & -int(which); }
bool pick(bool which, bool yes, bool no) { return bool(int(no) ^ int(yes != no) & int(which)); }
uvec2 pick(bool which, uvec2 yes, uvec2 no) { return no ^ (yes ^ no) & 0u - uint(which); }
uvec4 pick(bool which, uvec4 yes, uvec4 no) { return no ^ (yes ^ no) & 0u - uint(which); }
