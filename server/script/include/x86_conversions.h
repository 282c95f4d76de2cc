// Makes Luau convert numbers to integers as x86-64 does. `build.rs` includes this before each of Luau's source files.
//
// C++ leaves the result open for NaN and for a number that does not fit. x86-64 gives the lowest integer, while ARM64
// gives 0 or the nearest one. `string.sub(text, 1, math.huge)` and `bit32.band(2 ^ 63, 255)` would differ.

// Only some of Luau's libraries see its virtual machine. The path starts at the folder VM/include.
#if __has_include("../src/lnumutils.h")

#include "lua.h"
#include "../src/lnumutils.h"

inline int spritecast_to_int(double number)
{
    return number > -0x1p31 && number < 0x1p31 ? int(number) : INT32_MIN;
}

inline unsigned spritecast_to_unsigned(double number)
{
    return unsigned(number > -0x1p63 && number < 0x1p63 ? int64_t(number) : INT64_MIN);
}

#undef luai_num2int
#undef luai_num2unsigned
#define luai_num2int(result, number) ((result) = spritecast_to_int(number))
#define luai_num2unsigned(result, number) ((result) = spritecast_to_unsigned(number))

#endif
