; With XNACK, a run of memory instructions goes on where one block falls into the next.

@table0 = internal addrspace(4) constant [3 x i32] [i32 6, i32 1, i32 -1], align 4

define amdgpu_kernel void @kernel0(ptr addrspace(1) %region0, ptr addrspace(1) %out) {
entry:
  %v6 = call i32 @llvm.amdgcn.workitem.id.x()
  %v11 = getelementptr inbounds [4 x i8], ptr addrspace(1) %region0, i32 %v6
  %v22 = getelementptr inbounds [16 x i8], ptr addrspace(1) %out, i32 %v6
  store i32 %v6, ptr addrspace(1) %v11, align 4
  %v1 = call i32 @llvm.amdgcn.workgroup.id.x()
  %v2 = trunc i32 %v1 to i1
  br i1 %v2, label %join5, label %then3
then3:
  %v10 = add i32 %v6, %v6
  %v13 = and i32 %v10, 3
  %v17 = getelementptr inbounds [3 x i32], ptr addrspace(4) @table0, i32 0, i32 %v13
  %v18 = load i32, ptr addrspace(4) %v17, align 4
  br label %join5
join5:
  %v19 = phi i32 [ 339411016, %entry ], [ %v18, %then3 ]
  store i32 %v6, ptr addrspace(1) %v22, align 4
  store i32 %v19, ptr addrspace(1) %v22, align 4
  ret void
}

declare i32 @llvm.amdgcn.workgroup.id.x()
declare i32 @llvm.amdgcn.workitem.id.x()
