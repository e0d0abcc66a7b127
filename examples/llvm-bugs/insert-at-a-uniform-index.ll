; Both elements come from one `s_cselect_b32` pair after `s_bitcmp0_b32 s4, 0`. The test for index 1 is lost, so the
; value lands in both elements or in neither. The pass is `peephole-opt`, which merges opposite compares.

define amdgpu_kernel void @kernel0(i64 %a3, i32 %a4, ptr addrspace(1) %out) {
entry:
  %v5 = and i32 %a4, 1
  %v6 = insertelement <2 x i64> zeroinitializer, i64 %a3, i32 %v5
  store <2 x i64> %v6, ptr addrspace(1) %out, align 16
  ret void
}
