; A quad's helper lanes feed the derivative and store nothing.
define amdgpu_ps void @derivative(ptr addrspace(1) inreg %out, i32 %lane) {
  %square = mul i32 %lane, %lane
  %whole = call i32 @llvm.amdgcn.wqm.i32(i32 %square)
  %last = call i32 @llvm.amdgcn.ds.swizzle(i32 %whole, i32 33023)
  %difference = sub i32 %last, %square
  %at = getelementptr i32, ptr addrspace(1) %out, i32 %lane
  store i32 %difference, ptr addrspace(1) %at
  ret void
}

; Lanes die in different iterations, and the others return values.
define amdgpu_ps { float, i32 } @kills(ptr addrspace(1) inreg %out, i32 %lane) {
entry:
  %at = getelementptr i32, ptr addrspace(1) %out, i32 %lane
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %next = add i32 %i, 3
  %lives = icmp ne i32 %i, %lane
  call void @llvm.amdgcn.kill(i1 %lives)
  store i32 %next, ptr addrspace(1) %at
  %more = icmp ult i32 %i, %lane
  br i1 %more, label %loop, label %done
done:
  %f = uitofp i32 %next to float
  %result = insertvalue { float, i32 } { float poison, i32 5 }, float %f, 0
  ret { float, i32 } %result
}

define amdgpu_cs void @ends(ptr addrspace(1) inreg %out, i32 %lane) {
entry:
  %at = getelementptr i32, ptr addrspace(1) %out, i32 %lane
  store i32 1, ptr addrspace(1) %at
  %odd = trunc i32 %lane to i1
  br i1 %odd, label %end, label %on
end:
  call void @llvm.amdgcn.endpgm()
  unreachable
on:
  store i32 2, ptr addrspace(1) %at
  ret void
}

; Each lane has a descriptor of its own, one dword further on for every eight lanes.
define amdgpu_cs void @descriptors(ptr addrspace(1) inreg %out, i32 %lane) {
  %group = lshr i32 %lane, 3
  %base = getelementptr i32, ptr addrspace(1) %out, i32 %group
  %buffer = call ptr addrspace(8) @llvm.amdgcn.make.buffer.rsrc.p8.p1(ptr addrspace(1) %base, i16 0, i64 8, i32 159744)
  %old = call i32 @llvm.amdgcn.raw.ptr.buffer.atomic.add.i32(i32 %lane, ptr addrspace(8) %buffer, i32 4, i32 0, i32 0)
  ret void
}

; Reductions over the lanes that take a branch.
define amdgpu_cs void @reductions(ptr addrspace(1) inreg %out, i32 %lane) {
entry:
  %odd = trunc i32 %lane to i1
  br i1 %odd, label %reduce, label %done
reduce:
  %wide = zext i32 %lane to i64
  %large = mul i64 %wide, -3000000000
  %least = call i64 @llvm.amdgcn.wave.reduce.min.i64(i64 %large, i32 0)
  %sum = call i64 @llvm.amdgcn.wave.reduce.add.i64(i64 %large, i32 0)
  %difference = sub i64 %least, %sum
  %quotient = udiv i64 %difference, 3000000000
  %narrow = trunc i64 %quotient to i32
  %count = call i32 @llvm.amdgcn.wave.reduce.add.i32(i32 1000, i32 0)
  %result = add i32 %narrow, %count
  %at = getelementptr i32, ptr addrspace(1) %out, i32 %lane
  store i32 %result, ptr addrspace(1) %at
  br label %done
done:
  ret void
}
