; The `v_cndmask_b32` that choose the callee move into the loop over callees, behind the `v_readfirstlane_b32` of it.

define internal i32 @zero(i32 %a, ptr addrspace(1) %b, i32 %c, i8 %d, i32 %e, i8 %f, i32 %g) noinline {
  ret i32 0
}

define internal i32 @same(i32 %a, ptr addrspace(1) %b, i32 %c, i8 %d, i32 %e, i8 %f, i32 %g) noinline {
  ret i32 %e
}

define amdgpu_kernel void @k(ptr addrspace(1) noalias readonly %in, ptr addrspace(1) %out, i16 %other) {
  %byte = load i8, ptr addrspace(1) %in, align 8
  %word = zext i8 %byte to i32
  %is_odd = trunc i32 %word to i1
  %callee = select i1 %is_odd, ptr @zero, ptr @same
  %unused = call i32 %callee(i32 0, ptr addrspace(1) %out, i32 0, i8 %byte, i32 %word, i8 -128, i32 %word)
  %again = trunc i32 %word to i1
  %result = select i1 %again, i16 %other, i16 65
  store i16 %result, ptr addrspace(1) %out
  ret void
}
