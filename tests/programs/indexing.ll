; Each kernel indexes private dwords with the uniform counter of a loop.
@tile = internal addrspace(3) global [64 x i32] poison

; LDS follows the indexing, so M0 must be its limit again.
define amdgpu_kernel void @array(ptr addrspace(1) %out, i32 %n) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %table = alloca [32 x i32], addrspace(5)
  %ids = insertelement <32 x i32> zeroinitializer, i32 %id, i32 5
  store <32 x i32> %ids, ptr addrspace(5) %table, align 4
  %own = getelementptr i32, ptr addrspace(3) @tile, i32 %id
  store volatile i32 %id, ptr addrspace(3) %own
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %far = mul i32 %i, 5
  %read = and i32 %far, 31
  %from = getelementptr i32, ptr addrspace(5) %table, i32 %read
  %old = load i32, ptr addrspace(5) %from
  %kept = load volatile i32, ptr addrspace(3) %own
  %sum = add i32 %old, %kept
  %written = and i32 %i, 31
  %to = getelementptr i32, ptr addrspace(5) %table, i32 %written
  store i32 %sum, ptr addrspace(5) %to
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  %column = and i32 %id, 31
  %last = getelementptr i32, ptr addrspace(5) %table, i32 %column
  %result = load i32, ptr addrspace(5) %last
  %at = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %result, ptr addrspace(1) %at
  ret void
}

; All of it is uniform, and stays in SGPRs.
define amdgpu_kernel void @scalars(ptr addrspace(1) %out, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %table = phi <8 x i64> [ splat (i64 4294967295), %entry ], [ %changed, %loop ]
  %next = add i32 %i, 1
  %read = and i32 %i, 7
  %written = and i32 %next, 7
  %old = extractelement <8 x i64> %table, i32 %read
  %new = mul i64 %old, 3
  %changed = insertelement <8 x i64> %table, i64 %new, i32 %written
  %more = icmp ult i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %column = and i32 %id, 15
  %dwords = bitcast <8 x i64> %changed to <16 x i32>
  %result = extractelement <16 x i32> %dwords, i32 %column
  %at = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %result, ptr addrspace(1) %at
  ret void
}

; An index out of range gives poison, which is not used, and harms no other value.
define amdgpu_kernel void @beyond(ptr addrspace(1) %out, i32 %n) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %ids = insertelement <6 x i32> splat (i32 1), i32 %id, i32 0
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %total = phi i32 [ 0, %entry ], [ %sum, %loop ]
  %changed = insertelement <6 x i32> %ids, i32 1000, i32 %i
  %all = call i32 @llvm.vector.reduce.add.v6i32(<6 x i32> %changed)
  %is_within = icmp ult i32 %i, 6
  %term = select i1 %is_within, i32 %all, i32 %id
  %sum = add i32 %total, %term
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  %at = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %sum, ptr addrspace(1) %at
  ret void
}
