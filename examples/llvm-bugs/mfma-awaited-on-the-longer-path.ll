; The `s_nop` before the first `v_accvgpr_read_b32` suffices only where the branch is not taken.

define amdgpu_kernel void @k(ptr addrspace(1) readonly %in, ptr addrspace(1) %out) {
entry:
  %product = call <16 x float> @llvm.amdgcn.mfma.f32.32x32x8f16(<4 x half> zeroinitializer, <4 x half> zeroinitializer, <16 x float> zeroinitializer, i32 0, i32 0, i32 0)
  %second = getelementptr i32, ptr addrspace(1) %in, i32 1
  %flag = load i32, ptr addrspace(1) %second
  %is_odd = trunc i32 %flag to i1
  br i1 %is_odd, label %short, label %long
short:
  %whole = load i32, ptr addrspace(1) %in, align 8
  br label %join
long:
  %word = load i32, ptr addrspace(1) %in
  %half = trunc i32 %word to i16
  %extended = sext i16 %half to i32
  br label %join
join:
  %chosen = phi i32 [ %whole, %short ], [ %extended, %long ]
  store i32 %chosen, ptr addrspace(1) %out
  %rest = getelementptr i32, ptr addrspace(1) %out, i32 1
  store <16 x float> %product, ptr addrspace(1) %rest, align 4
  ret void
}
