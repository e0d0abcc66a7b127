// A format that cannot be followed is an error at its line, once it is reached.
//
// RUN: run {} --global 1 --local 1 --arg i32:1
// EXIT: 2
// STDERR: printf-wrong-format.cl:12
// STDERR: `%y` is no conversion
// RUN: run {} --global 1 --local 1 --arg i32:0

kernel void show(int wrong)
{
    if (wrong)
        printf("%y\n", wrong);
}
