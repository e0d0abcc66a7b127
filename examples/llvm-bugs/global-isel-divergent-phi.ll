; With -global-isel a phi of two constants after a divergent branch stays in an SGPR: `s_mov_b32 s3, 0x7d4cb23c`
; ignores EXEC, so all work-items get that value.

define amdgpu_kernel void @kernel0(ptr addrspace(1) %out) "amdgpu-flat-work-group-size"="1,4" {
entry:
  %v1 = call i32 @llvm.amdgcn.workitem.id.x()
  %v9 = getelementptr inbounds [8 x i8], ptr addrspace(1) %out, i32 %v1
  %v2 = icmp ult i32 %v1, 3
  br i1 %v2, label %then5, label %else6
then5:
  br label %join7
else6:
  br label %join7
join7:
  %v8 = phi i32 [ zeroinitializer, %then5 ], [ 2102178364, %else6 ]
  store i32 %v8, ptr addrspace(1) %v9, align 4
  ret void
}

declare i32 @llvm.amdgcn.workitem.id.x()
