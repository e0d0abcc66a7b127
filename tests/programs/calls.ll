@table = internal addrspace(4) constant [3 x ptr] [ptr @twice, ptr @sum_down, ptr @with_own_array]

define internal i32 @twice(i32 %x) noinline {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %sum = add i32 %x, %id
  ret i32 %sum
}

define internal i32 @sum_down(i32 %x) noinline {
entry:
  %done = icmp eq i32 %x, 0
  br i1 %done, label %zero, label %deeper
zero:
  ret i32 0
deeper:
  %less = sub i32 %x, 1
  %rest = call i32 @sum_down(i32 %less)
  %sum = add i32 %rest, %x
  ret i32 %sum
}

; The array's size differs between lanes, and it must survive a call.
define internal i32 @with_own_array(i32 %x) noinline {
  %count = add i32 %x, 1
  %array = alloca i32, i32 %count, align 64, addrspace(5)
  %last = getelementptr i32, ptr addrspace(5) %array, i32 %x
  store volatile i32 77, ptr addrspace(5) %array
  store volatile i32 %count, ptr addrspace(5) %last
  %called = call i32 @sum_down(i32 %x)
  %a = load volatile i32, ptr addrspace(5) %array
  %b = load volatile i32, ptr addrspace(5) %last
  %both = mul i32 %a, %b
  %sum = add i32 %both, %called
  ret i32 %sum
}

define amdgpu_kernel void @divergent_targets(ptr addrspace(1) %out) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %which = urem i32 %id, 3
  %entry = getelementptr ptr, ptr addrspace(4) @table, i32 %which
  %target = load ptr, ptr addrspace(4) %entry
  %x = and i32 %id, 7
  %result = call i32 %target(i32 %x)
  %at = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %result, ptr addrspace(1) %at
  ret void
}

define internal [40 x i32] @swap_ends([40 x i32] %all, i1 %swaps) noinline {
  %first = extractvalue [40 x i32] %all, 0
  %last = extractvalue [40 x i32] %all, 39
  %new_first = select i1 %swaps, i32 %last, i32 %first
  %half = insertvalue [40 x i32] %all, i32 %new_first, 0
  %whole = insertvalue [40 x i32] %half, i32 %first, 39
  ret [40 x i32] %whole
}

; More arguments and results than registers.
define amdgpu_kernel void @overflow(ptr addrspace(1) %out) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %odd = trunc i32 %id to i1
  %other = mul i32 %id, 1000
  %some = insertvalue [40 x i32] zeroinitializer, i32 %id, 0
  %all = insertvalue [40 x i32] %some, i32 %other, 39
  %swapped = call [40 x i32] @swap_ends([40 x i32] %all, i1 %odd)
  %first = extractvalue [40 x i32] %swapped, 0
  %last = extractvalue [40 x i32] %swapped, 39
  %sum = add i32 %first, %last
  %at = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %sum, ptr addrspace(1) %at
  ret void
}

; Each iteration makes a new object, which points at the one before.
define amdgpu_kernel void @list(ptr addrspace(1) %out) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %root = alloca [2 x i32], addrspace(5)
  store [2 x i32] [i32 0, i32 9], ptr addrspace(5) %root
  %length = and i32 %id, 3
  br label %grow
grow:
  %i = phi i32 [ 0, %entry ], [ %next, %grow ]
  %previous = phi ptr addrspace(5) [ %root, %entry ], [ %node, %grow ]
  %node = alloca [2 x i32], addrspace(5)
  store ptr addrspace(5) %previous, ptr addrspace(5) %node
  %field = getelementptr i8, ptr addrspace(5) %node, i32 4
  store i32 %i, ptr addrspace(5) %field
  %next = add i32 %i, 1
  %more = icmp ult i32 %i, %length
  br i1 %more, label %grow, label %done
done:
  %before = load ptr addrspace(5), ptr addrspace(5) %node
  %its = getelementptr i8, ptr addrspace(5) %before, i32 4
  %value = load i32, ptr addrspace(5) %its
  %at = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %value, ptr addrspace(1) %at
  ret void
}
