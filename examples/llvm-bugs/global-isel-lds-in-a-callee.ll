; With -global-isel, a function that uses an LDS variable starts with `s_trap 2`, although the variable has been given
; an address. llc only warns.

@region0 = internal addrspace(3) global [16 x i8] poison, align 4
@targets1 = internal addrspace(4) constant [2 x ptr] [ptr @f0, ptr @f0]

define internal { i64, i32 } @f0(i32 %item, ptr addrspace(1) %row, i32 %depth, i64 %a0, i1 %a1) noinline {
entry:
  %v2 = load i32, ptr addrspace(3) @region0, align 4
  %v5 = zext i32 %v2 to i64
  %v7 = insertvalue { i64, i32 } poison, i64 %v5, 0
  ret { i64, i32 } %v7
}

define amdgpu_kernel void @kernel0(ptr addrspace(1) %out) {
entry:
  %v21 = load ptr, ptr addrspace(4) @targets1
  %v22 = call { i64, i32 } %v21(i32 0, ptr addrspace(1) %out, i32 0, i64 0, i1 false)
  ret void
}
