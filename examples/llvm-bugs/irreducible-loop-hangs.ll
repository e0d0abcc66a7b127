; The loop counts down from 4, but the subtraction, `v_add_u32_e64 v0, s[0:1], -1, v1`, is hoisted out of the inner
; cycle that the structuriser makes. The count stays at 3, and the wavefront never ends.

define amdgpu_kernel void @kernel0(ptr addrspace(1) %ints) "amdgpu-flat-work-group-size"="1,4" {
entry:
  %v5 = call i32 @llvm.amdgcn.workitem.id.x()
  %v6 = getelementptr inbounds i64, ptr addrspace(1) %ints, i32 %v5
  %v7 = getelementptr inbounds i8, ptr addrspace(1) %v6, i32 20
  %v8 = load i32, ptr addrspace(1) %v7, align 4
  %v10 = icmp eq i32 %v8, 0
  br i1 %v10, label %knot1, label %knot2
knot1:
  %v14 = phi i32 [ 4, %entry ], [ %v31, %onward35 ]
  %v18 = sub i32 %v14, 1
  br i1 false, label %knot2, label %knot3
knot2:
  br label %knot3
knot3:
  %v31 = phi i32 [ %v18, %knot1 ], [ zeroinitializer, %knot2 ]
  %v34 = icmp eq i32 %v31, 0
  br i1 %v34, label %exit4, label %onward35
onward35:
  %v37 = icmp ne i32 %v5, 0
  br i1 %v37, label %knot1, label %knot2
exit4:
  ret void
}

declare i32 @llvm.amdgcn.workitem.id.x()
