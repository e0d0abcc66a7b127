; The edge from %onward29 to %knot1 lacks the copy of %v26 into s8, so `s_xor_b32 s11, s8, 0x24acdb33` takes the
; value of the round before.

define internal { <4 x i32>, <3 x i32> } @f0(i32 %item, ptr addrspace(1) %row, <5 x i32> %a0, i32 %a1, i32 %a2, i64 %a3) alwaysinline {
entry:
  %v5 = trunc i64 %a3 to i32
  %v6 = and i32 %v5, 4
  %v7 = icmp ne i32 %v6, 0
  br i1 %v7, label %knot1, label %knot2
knot1:
  %v9 = phi i32 [ zeroinitializer, %entry ], [ %v19, %onward22 ], [ %v26, %onward29 ]
  br label %knot3
knot2:
  %v17 = phi i32 [ zeroinitializer, %entry ], [ %v26, %onward29 ]
  %v18 = phi i32 [ 4, %entry ], [ %v25, %onward29 ]
  %v19 = sub i32 %v17, %a1
  %v20 = xor i32 %v18, 1
  %v21 = icmp eq i32 %v20, 0
  br i1 %v21, label %exit4, label %onward22
onward22:
  %v23 = trunc i32 %v19 to i1
  br i1 %v23, label %knot3, label %knot1
knot3:
  %v24 = phi i32 [ %v9, %knot1 ], [ %v19, %onward22 ]
  %v25 = phi i32 [ zeroinitializer, %knot1 ], [ %v20, %onward22 ]
  %v26 = xor i32 %v24, %a1
  %v28 = icmp eq i32 %v25, 0
  br i1 %v28, label %exit4, label %onward29
onward29:
  %v31 = icmp ne i32 %v26, 0
  br i1 %v31, label %knot1, label %knot2
exit4:
  %v32 = phi i32 [ %v19, %knot2 ], [ %v26, %knot3 ]
  %v33 = insertelement <4 x i32> <i32 16383, i32 16383, i32 16383, i32 16383>, i32 %v32, i32 0
  %v38 = insertvalue { <4 x i32>, <3 x i32> } poison, <4 x i32> %v33, 0
  ret { <4 x i32>, <3 x i32> } %v38
}

define amdgpu_kernel void @kernel0(ptr addrspace(1) %out, ptr addrspace(4) %ints) "amdgpu-flat-work-group-size"="1,4" {
entry:
  %v8 = getelementptr inbounds i8, ptr addrspace(4) %ints, i32 24
  %v9 = load i64, ptr addrspace(4) %v8, align 8
  %v10 = call { <4 x i32>, <3 x i32> } @f0(i32 zeroinitializer, ptr addrspace(1) %out, <5 x i32> zeroinitializer, i32 615308083, i32 zeroinitializer, i64 %v9)
  %v12 = extractvalue { <4 x i32>, <3 x i32> } %v10, 0
  store <4 x i32> %v12, ptr addrspace(1) %out, align 16
  ret void
}
