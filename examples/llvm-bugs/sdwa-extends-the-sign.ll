; The shift and the zero extension fold into `v_xor_b32_sdwa` with a `sext` operand, which extends the sign to 32
; bits, not to 16. It is so on gfx8 and gfx9.

define amdgpu_kernel void @kernel0(ptr addrspace(1) %ints, ptr addrspace(1) %out) {
entry:
  %v1 = call i32 @llvm.amdgcn.workitem.id.x()
  %v2 = getelementptr inbounds i64, ptr addrspace(1) %ints, i32 %v1
  %v11 = getelementptr inbounds [4 x i8], ptr addrspace(1) %out, i32 %v1
  %v4 = load i32, ptr addrspace(1) %v2, align 4
  %v7 = trunc i32 %v4 to i16
  %v8 = ashr i16 %v7, 8
  %v9 = zext i16 %v8 to i32
  %v10 = xor i32 %v9, %v1
  store i32 %v10, ptr addrspace(1) %v11, align 4
  ret void
}

declare i32 @llvm.amdgcn.workitem.id.x()
