; One of nearly everything that the parser takes.
source_filename = "modern.cl"
target triple = "amdgcn-amd-amdhsa"

%pair = type { i32, <2 x half> }
%"odd name" = type <{ i8, [2 x %pair] }>

@tile = internal unnamed_addr addrspace(3) global [64 x i32] poison, align 16
@extra = external addrspace(3) global [0 x i64], align 8
@text = private addrspace(4) constant [4 x i8] c"a\22\00z", align 1
@state = addrspace(1) global %"odd name" <{ i8 -1, [2 x %pair] [%pair { i32 1, <2 x half> <half 0xH3C00, half -2.0> }, %pair zeroinitializer] }>
@targets = addrspace(4) constant [2 x ptr] [ptr @twice, ptr @other]
@inner = addrspace(4) constant ptr addrspace(4) getelementptr inbounds (i8, ptr addrspace(4) @text, i64 3)
@other = internal alias i32 (i32), ptr @twice

define internal fastcc noundef i32 @twice(i32 noundef signext %x) #0 {
  %1 = shl nuw i32 %x, 1
  ret i32 %1
}

define internal %pair @by_value(ptr addrspace(5) byval(%pair) align 4 %p) {
  %whole = load %pair, ptr addrspace(5) %p
  %changed = insertvalue %pair %whole, i32 9, 0
  ret %pair %changed
}

define protected amdgpu_kernel void @k(ptr addrspace(1) noalias align 4 captures(none) %out) #1 !dbg !4 {
entry:
  %own = alloca %pair, align 8, addrspace(5)
  %t = tail call range(i32 0, 1024) i32 @llvm.amdgcn.workitem.id.x(), !dbg !5
  call void @llvm.lifetime.start.p5(ptr addrspace(5) %own)
  call void @llvm.memset.p5.i32(ptr addrspace(5) align 8 %own, i8 1, i32 8, i1 false)
  %got = call %pair @by_value(ptr addrspace(5) byval(%pair) align 4 %own)
  %halves = extractvalue %pair %got, 1
  %wide = fpext <2 x half> %halves to <2 x float>
  %four = shufflevector <2 x float> %wide, <2 x float> splat (float 1.5), <4 x i32> <i32 0, i32 3, i32 poison, i32 1>
  %root = call afn <4 x float> @llvm.sqrt.v4f32(<4 x float> %four), !fpmath !6
  %first = extractelement <4 x float> %root, i64 1
  %cell = getelementptr inbounds nuw [64 x i32], ptr addrspace(3) @tile, i32 0, i32 %t
  store volatile float %first, ptr addrspace(3) %cell, align 4
  fence syncscope("workgroup") release
  call void @llvm.amdgcn.s.barrier()
  fence syncscope("workgroup") acquire
  %old = atomicrmw umax ptr addrspace(3) %cell, i32 %t syncscope("workgroup") monotonic, align 4
  %swap = cmpxchg weak ptr addrspace(3) %cell, i32 %old, i32 7 acq_rel monotonic, align 4
  %won = extractvalue { i32, i1 } %swap, 1
  switch i32 %t, label %"the end" [ i32 0, label %loop  i32 1, label %loop ]
loop:
  %n = phi i72 [ -5, %entry ], [ -5, %entry ], [ %next, %loop ]
  %next = add nsw i72 %n, 1
  %more = icmp slt i72 %next, 0
  br i1 %more, label %loop, label %"the end"
"the end":
  %slot = getelementptr [2 x ptr], ptr addrspace(4) @targets, i64 0, i1 false
  %target = load ptr, ptr addrspace(4) %slot, !invariant.load !7
  %virtual = addrspacecast ptr %target to ptr addrspace(1)
  %r = call fastcc addrspace(1) i32 %virtual(i32 %t)
  %flat = addrspacecast ptr addrspace(1) %out to ptr
  %at = getelementptr i32, ptr %flat, i32 %t
  %chosen = select i1 %won, i32 %r, i32 ptrtoint (ptr addrspace(3) @extra to i32)
  %frozen = freeze i32 %chosen
  store atomic i32 %frozen, ptr %at release, align 4
  ret void
}

declare i32 @llvm.amdgcn.workitem.id.x()
declare void @llvm.amdgcn.s.barrier()
declare void @llvm.lifetime.start.p5(ptr addrspace(5))
declare void @llvm.memset.p5.i32(ptr addrspace(5), i8, i32, i1 immarg)
declare <4 x float> @llvm.sqrt.v4f32(<4 x float>)

attributes #0 = { noinline nounwind memory(none) }
attributes #1 = { convergent "amdgpu-flat-work-group-size"="1,64" "denormal-fp-math-f32"="preserve-sign,preserve-sign" }

!llvm.dbg.cu = !{!2}
!llvm.module.flags = !{!0, !1}
!0 = !{i32 1, !"amdhsa_code_object_version", i32 500}
!1 = !{i32 2, !"Debug Info Version", i32 3}
!2 = distinct !DICompileUnit(language: DW_LANG_OpenCL, file: !3, emissionKind: LineTablesOnly)
!3 = !DIFile(filename: "modern.cl", directory: "")
!4 = distinct !DISubprogram(name: "k", scope: !3, file: !3, line: 3, type: !8, spFlags: DISPFlagDefinition, unit: !2)
!5 = !DILocation(line: 4, column: 9, scope: !4)
!6 = !{float 2.500000e+00}
!7 = !{}
!8 = !DISubroutineType(types: !7)
