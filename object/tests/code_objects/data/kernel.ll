; Uses what makes a loader work: a call, constants, a variable that holds a pointer, LDS and private memory.

@table = addrspace(4) constant [4 x i32] [i32 11, i32 22, i32 33, i32 44]
@counter = addrspace(1) global i32 0
@pointer = addrspace(1) global ptr addrspace(4) getelementptr (i8, ptr addrspace(4) @table, i64 8)
@tile = internal addrspace(3) global [64 x i32] poison

define internal i32 @twice(i32 %x) noinline !dbg !5 {
  %y = shl i32 %x, 1, !dbg !7
  ret i32 %y, !dbg !7
}

define amdgpu_kernel void @kernel(ptr addrspace(1) %out, i32 %n, ptr addrspace(3) %shared) !dbg !4 {
  %private = alloca [8 x i32], addrspace(5)
  %id = call i32 @llvm.amdgcn.workitem.id.x(), !dbg !6
  %entry = getelementptr i32, ptr addrspace(4) @table, i32 %n, !dbg !6
  %value = load i32, ptr addrspace(4) %entry, !dbg !6
  %slot = getelementptr i32, ptr addrspace(3) @tile, i32 %id, !dbg !6
  store volatile i32 %value, ptr addrspace(3) %slot, !dbg !6
  %own = getelementptr i32, ptr addrspace(5) %private, i32 %n, !dbg !6
  store volatile i32 %id, ptr addrspace(5) %own, !dbg !6
  %odd = trunc i32 %n to i1, !dbg !6
  br i1 %odd, label %count, label %done, !dbg !6
count:
  store volatile i32 %n, ptr addrspace(1) @counter, !dbg !6
  br label %done, !dbg !6
done:
  %result = call i32 @twice(i32 %value), !dbg !6
  store i32 %result, ptr addrspace(1) %out, !dbg !6
  ret void, !dbg !6
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_OpenCL, file: !1, emissionKind: LineTablesOnly)
!1 = !DIFile(filename: "kernel.cl", directory: "/sources")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = !DISubroutineType(types: !{})
!4 = distinct !DISubprogram(name: "kernel", file: !1, line: 7, type: !3, unit: !0, spFlags: DISPFlagDefinition)
!5 = distinct !DISubprogram(name: "twice", file: !1, line: 2, type: !3, unit: !0, spFlags: DISPFlagDefinition)
!6 = !DILocation(line: 8, scope: !4)
!7 = !DILocation(line: 3, scope: !5)
