; A constant that whole-wave mode uses in a loop must be set in the inactive lanes too.

define amdgpu_kernel void @kernel0(ptr addrspace(1) %out) "amdgpu-flat-work-group-size"="1,4" {
entry:
  br label %loop5
loop5:
  %v9 = phi i32 [ 0, %entry ], [ %v17, %body6 ]
  %v10 = phi i32 [ zeroinitializer, %entry ], [ %v15, %body6 ]
  %v11 = icmp ult i32 %v9, 3
  br i1 %v11, label %body6, label %exit8
body6:
  %v12 = call i32 @llvm.amdgcn.set.inactive.i32(i32 %v10, i32 -2147483648)
  %v13 = call i32 @llvm.amdgcn.readlane.i32(i32 %v12, i32 50)
  %v15 = call i32 @llvm.amdgcn.strict.wwm.i32(i32 %v13)
  %v17 = add i32 %v9, 1
  br label %loop5
exit8:
  store i32 %v10, ptr addrspace(1) %out, align 4
  ret void
}

declare i32 @llvm.amdgcn.readlane.i32(i32, i32)
declare i32 @llvm.amdgcn.set.inactive.i32(i32, i32)
declare i32 @llvm.amdgcn.strict.wwm.i32(i32)
