; A <4 x i63> is returned in four registers, not eight: @f0 ends with `v_mov_b32 v0, v5` to `v_mov_b32 v3, v11`, and
; the high halves are lost.

define internal { <4 x i63>, i8 } @f0(i32 %item, ptr addrspace(1) %row, <2 x i32> %a0, <4 x i64> %a1, i32 %a2) {
entry:
  %v1 = trunc <4 x i64> %a1 to <4 x i63>
  %v4 = insertvalue { <4 x i63>, i8 } poison, <4 x i63> %v1, 0
  ret { <4 x i63>, i8 } %v4
}

define amdgpu_kernel void @kernel0(ptr addrspace(1) %out, ptr addrspace(1) %ints) "amdgpu-flat-work-group-size"="1,4" {
entry:
  %v7 = load <4 x i64>, ptr addrspace(1) %ints, align 8
  %v10 = call { <4 x i63>, i8 } @f0(i32 0, ptr addrspace(1) %out, <2 x i32> zeroinitializer, <4 x i64> %v7, i32 0)
  %v12 = extractvalue { <4 x i63>, i8 } %v10, 0
  %v13 = zext <4 x i63> %v12 to <4 x i64>
  store <4 x i64> %v13, ptr addrspace(1) %out, align 16
  ret void
}
