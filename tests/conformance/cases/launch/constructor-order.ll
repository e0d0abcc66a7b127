; Constructors run once, by rising priority, and are no entry point to choose from. A destructor changes no result.
;
; RUN: {run,check,verify,profile} {} --mcpu {tahiti,gfx900} --global 1 --arg u32[1]
; BUFFER 0: 12
; NO-LLC: gfx6 has no HSA
; RUN: run {} --global 1 --arg u32[1]
; BUFFER 0: 12
; RUN: verify {} --against llc --global 1 --arg u32[1]
; BUFFER 0: 12
; RUN: lower {} --emit obj -o k.o && run k.o --global 1 --arg u32[1]
; BUFFER 0: 12

@digits = addrspace(1) global i32 0
@llvm.global_ctors = appending addrspace(1) global [2 x { i32, ptr, ptr }] [{ i32, ptr, ptr } { i32 200, ptr @second, ptr null }, { i32, ptr, ptr } { i32 101, ptr @first, ptr null }]
@llvm.global_dtors = appending addrspace(1) global [1 x { i32, ptr, ptr }] [{ i32, ptr, ptr } { i32 101, ptr @first, ptr null }]

define internal void @append(i32 %digit) {
  %old = load i32, ptr addrspace(1) @digits
  %shifted = mul i32 %old, 10
  %new = add i32 %shifted, %digit
  store i32 %new, ptr addrspace(1) @digits
  ret void
}
define internal void @first() {
  call void @append(i32 1)
  ret void
}
define internal void @second() {
  call void @append(i32 2)
  ret void
}
define amdgpu_kernel void @k(ptr addrspace(1) %out) {
  %v = load i32, ptr addrspace(1) @digits
  store i32 %v, ptr addrspace(1) %out
  ret void
}
