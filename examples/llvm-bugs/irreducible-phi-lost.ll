; The value of %v12 is lost on the way out of the cycle: `buffer_load_dword v0, off, s[0:3], 0 offset:24` reloads it
; from a slot that was last written on entry, when it was 0.

define amdgpu_kernel void @kernel0(ptr addrspace(1) %ints, ptr addrspace(1) %out) "amdgpu-flat-work-group-size"="1,64" {
entry:
  %v5 = call i32 @llvm.amdgcn.workitem.id.x()
  %v15 = getelementptr inbounds [8 x i8], ptr addrspace(1) %out, i32 %v5
  br i1 zeroinitializer, label %knot1, label %knot2
knot1:
  %v12 = phi i32 [ zeroinitializer, %entry ], [ %v5, %knot2 ]
  %v18 = icmp eq i32 zeroinitializer, 0
  br i1 %v18, label %exit4, label %onward19
onward19:
  br label %knot2
knot2:
  %v43 = load i32, ptr addrspace(1) %ints, align 8
  %v44 = trunc i32 %v43 to i1
  br i1 %v44, label %knot1, label %knot2
exit4:
  store i32 %v12, ptr addrspace(1) %v15, align 4
  ret void
}

declare i32 @llvm.amdgcn.workitem.id.x()
