// What is printed must have been set.
//
// RUN: check {} --global 1 --local 1 --arg i32:0
// FINDING: uninitialized-register

kernel void show(int sets)
{
    int x;
    if (sets)
        x = 1;
    printf("%d\n", x);
}
