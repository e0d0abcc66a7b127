; ModuleID = 'scan.cl'
source_filename = "scan.cl"
target datalayout = "e-m:e-p:64:64-p1:64:64-p2:32:32-p3:32:32-p4:64:64-p5:32:32-p6:32:32-p7:160:256:256:32-p8:128:128:128:48-p9:192:256:256:32-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-v2048:2048-n32:64-S32-A5-G1-ni:7:8:9"
target triple = "amdgcn-amd-amdhsa"

; Function Attrs: convergent nofree norecurse nounwind
define protected amdgpu_kernel void @scan_groups(ptr addrspace(1) noundef align 4 captures(none) %data, ptr addrspace(1) noundef writeonly align 4 captures(none) %totals, ptr addrspace(3) noundef align 4 captures(none) %sums) local_unnamed_addr #0 !dbg !13 !kernel_arg_addr_space !16 !kernel_arg_access_qual !17 !kernel_arg_type !18 !kernel_arg_base_type !18 !kernel_arg_type_qual !19 {
entry:
  %0 = tail call i32 @llvm.amdgcn.workitem.id.x(), !dbg !20
  %1 = tail call align 4 dereferenceable(64) ptr addrspace(4) @llvm.amdgcn.dispatch.ptr(), !dbg !23
  %2 = getelementptr inbounds nuw i8, ptr addrspace(4) %1, i64 4, !dbg !23
  %3 = load i16, ptr addrspace(4) %2, align 4, !dbg !23, !tbaa !24
  %4 = zext i16 %3 to i32, !dbg !23
  %5 = getelementptr inbounds nuw i8, ptr addrspace(4) %1, i64 12, !dbg !23
  %6 = load i32, ptr addrspace(4) %5, align 4, !dbg !23, !tbaa !9
  %7 = tail call i32 @llvm.amdgcn.workgroup.id.x(), !dbg !23
  %8 = mul i32 %7, %4, !dbg !23
  %9 = sub i32 %6, %8, !dbg !23
  %10 = tail call i32 @llvm.umin.i32(i32 %9, i32 %4), !dbg !23
  %11 = add i32 %8, %0, !dbg !26
  %12 = zext i32 %11 to i64, !dbg !26
  %13 = tail call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr(), !dbg !26
  %14 = getelementptr inbounds nuw i8, ptr addrspace(4) %13, i64 40, !dbg !26
  %15 = load i64, ptr addrspace(4) %14, align 8, !dbg !26, !tbaa !27
  %16 = getelementptr i32, ptr addrspace(1) %data, i64 %15, !dbg !29
  %arrayidx.i = getelementptr i32, ptr addrspace(1) %16, i64 %12, !dbg !29
  %17 = load i32, ptr addrspace(1) %arrayidx.i, align 4, !dbg !29, !tbaa !9, !amdgpu.noclobber !15
  %cmp.i1 = icmp samesign ugt i32 %10, 1, !dbg !30
  br i1 %cmp.i1, label %for.body.i.lr.ph, label %for.cond.cleanup.i, !dbg !31

for.body.i.lr.ph:                                 ; preds = %entry
  %arrayidx5.i = getelementptr inbounds nuw i32, ptr addrspace(3) %sums, i32 %0
  br label %for.body.i, !dbg !31

for.cond.cleanup.i:                               ; preds = %if.end.i, %entry
  %sum.0.i.lcssa = phi i32 [ %17, %entry ], [ %sum.1.i, %if.end.i ], !dbg !32
  store i32 %sum.0.i.lcssa, ptr addrspace(1) %arrayidx.i, align 4, !dbg !33, !tbaa !9
  %sub12.i = add nsw i32 %10, -1, !dbg !34
  %cmp13.i = icmp eq i32 %sub12.i, %0, !dbg !35
  br i1 %cmp13.i, label %if.then15.i, label %__clang_ocl_kern_imp_scan_groups.exit, !dbg !35

for.body.i:                                       ; preds = %for.body.i.lr.ph, %if.end.i
  %gap.0.i3 = phi i32 [ 1, %for.body.i.lr.ph ], [ %mul.i, %if.end.i ]
  %sum.0.i2 = phi i32 [ %17, %for.body.i.lr.ph ], [ %sum.1.i, %if.end.i ]
  store i32 %sum.0.i2, ptr addrspace(3) %arrayidx5.i, align 4, !dbg !36, !tbaa !9
  fence syncscope("workgroup") release, !dbg !37
  tail call void @llvm.amdgcn.s.barrier(), !dbg !37
  fence syncscope("workgroup") acquire, !dbg !37
  %cmp6.not.i = icmp ugt i32 %gap.0.i3, %0, !dbg !38
  br i1 %cmp6.not.i, label %if.end.i, label %if.then.i, !dbg !38

if.then.i:                                        ; preds = %for.body.i
  %sub.i = sub nuw nsw i32 %0, %gap.0.i3
  %arrayidx9.i = getelementptr inbounds nuw i32, ptr addrspace(3) %sums, i32 %sub.i
  %18 = load i32, ptr addrspace(3) %arrayidx9.i, align 4, !dbg !39, !tbaa !9
  %add.i = add i32 %18, %sum.0.i2, !dbg !40
  br label %if.end.i, !dbg !41

if.end.i:                                         ; preds = %if.then.i, %for.body.i
  %sum.1.i = phi i32 [ %add.i, %if.then.i ], [ %sum.0.i2, %for.body.i ], !dbg !32
  fence syncscope("workgroup") release, !dbg !42
  tail call void @llvm.amdgcn.s.barrier(), !dbg !42
  fence syncscope("workgroup") acquire, !dbg !42
  %mul.i = shl i32 %gap.0.i3, 1, !dbg !43
  %cmp.i = icmp ult i32 %mul.i, %10, !dbg !30
  br i1 %cmp.i, label %for.body.i, label %for.cond.cleanup.i, !dbg !31, !llvm.loop !44

if.then15.i:                                      ; preds = %for.cond.cleanup.i
  %19 = zext i32 %7 to i64
  %arrayidx17.i = getelementptr inbounds nuw i32, ptr addrspace(1) %totals, i64 %19
  store i32 %sum.0.i.lcssa, ptr addrspace(1) %arrayidx17.i, align 4, !dbg !46, !tbaa !9
  br label %__clang_ocl_kern_imp_scan_groups.exit, !dbg !47

__clang_ocl_kern_imp_scan_groups.exit:            ; preds = %for.cond.cleanup.i, %if.then15.i
  ret void, !dbg !48
}

; Function Attrs: nofree norecurse nosync nounwind memory(argmem: readwrite)
define protected amdgpu_kernel void @add_totals(ptr addrspace(1) noundef align 4 captures(none) %data, ptr addrspace(1) noundef readonly align 4 captures(none) %totals) local_unnamed_addr #2 !dbg !72 !kernel_arg_addr_space !73 !kernel_arg_access_qual !74 !kernel_arg_type !75 !kernel_arg_base_type !75 !kernel_arg_type_qual !76 {
entry:
  %0 = tail call i32 @llvm.amdgcn.workgroup.id.x()
  %cmp.i1.not = icmp eq i32 %0, 0, !dbg !77
  br i1 %cmp.i1.not, label %__clang_ocl_kern_imp_add_totals.exit, label %for.body.i, !dbg !80

for.body.i:                                       ; preds = %entry, %for.body.i
  %group.0.i3 = phi i32 [ %inc.i, %for.body.i ], [ 0, %entry ]
  %before.0.i2 = phi i32 [ %add.i, %for.body.i ], [ 0, %entry ]
  %conv.i = zext i32 %group.0.i3 to i64, !dbg !81
  %arrayidx.i = getelementptr inbounds nuw i32, ptr addrspace(1) %totals, i64 %conv.i, !dbg !82
  %1 = load i32, ptr addrspace(1) %arrayidx.i, align 4, !dbg !82, !tbaa !9, !amdgpu.noclobber !15
  %add.i = add i32 %1, %before.0.i2, !dbg !83
  %inc.i = add nuw i32 %group.0.i3, 1, !dbg !84
  %exitcond.not = icmp eq i32 %inc.i, %0, !dbg !77
  br i1 %exitcond.not, label %__clang_ocl_kern_imp_add_totals.exit, label %for.body.i, !dbg !80, !llvm.loop !85

__clang_ocl_kern_imp_add_totals.exit:             ; preds = %for.body.i, %entry
  %before.0.i.lcssa = phi i32 [ 0, %entry ], [ %add.i, %for.body.i ], !dbg !87
  %2 = tail call align 4 dereferenceable(64) ptr addrspace(4) @llvm.amdgcn.dispatch.ptr(), !dbg !88
  %3 = getelementptr inbounds nuw i8, ptr addrspace(4) %2, i64 4, !dbg !88
  %4 = load i16, ptr addrspace(4) %3, align 4, !dbg !88, !tbaa !24
  %5 = zext i16 %4 to i32, !dbg !88
  %6 = mul i32 %0, %5, !dbg !88
  %7 = tail call i32 @llvm.amdgcn.workitem.id.x(), !dbg !88
  %8 = add i32 %6, %7, !dbg !88
  %9 = zext i32 %8 to i64, !dbg !88
  %10 = tail call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr(), !dbg !88
  %11 = getelementptr inbounds nuw i8, ptr addrspace(4) %10, i64 40, !dbg !88
  %12 = load i64, ptr addrspace(4) %11, align 8, !dbg !88, !tbaa !27
  %13 = getelementptr i32, ptr addrspace(1) %data, i64 %12, !dbg !89
  %arrayidx3.i = getelementptr i32, ptr addrspace(1) %13, i64 %9, !dbg !89
  %14 = load i32, ptr addrspace(1) %arrayidx3.i, align 4, !dbg !90, !tbaa !9, !amdgpu.noclobber !15
  %add4.i = add i32 %14, %before.0.i.lcssa, !dbg !90
  store i32 %add4.i, ptr addrspace(1) %arrayidx3.i, align 4, !dbg !90, !tbaa !9
  ret void, !dbg !91
}

; Function Attrs: mustprogress nocallback nofree nosync nounwind speculatable willreturn memory(none)
declare noundef range(i32 0, 1024) i32 @llvm.amdgcn.workitem.id.x() #4

; Function Attrs: mustprogress nocallback nofree nosync nounwind speculatable willreturn memory(none)
declare noundef i32 @llvm.amdgcn.workgroup.id.x() #4

; Function Attrs: mustprogress nocallback nofree nosync nounwind speculatable willreturn memory(none)
declare noundef nonnull align 4 ptr addrspace(4) @llvm.amdgcn.dispatch.ptr() #4

; Function Attrs: mustprogress nocallback nofree nosync nounwind speculatable willreturn memory(none)
declare noundef align 4 ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr() #4

; Function Attrs: convergent mustprogress nocallback nofree nounwind willreturn
declare void @llvm.amdgcn.s.barrier() #5

; Function Attrs: nocallback nocreateundeforpoison nofree nosync nounwind speculatable willreturn memory(none)
declare i32 @llvm.umin.i32(i32, i32) #6

attributes #0 = { convergent nofree norecurse nounwind "amdgpu-flat-work-group-size"="1,256" "amdgpu-no-cluster-id-x" "amdgpu-no-cluster-id-y" "amdgpu-no-cluster-id-z" "amdgpu-no-completion-action" "amdgpu-no-default-queue" "amdgpu-no-dispatch-id" "amdgpu-no-flat-scratch-init" "amdgpu-no-heap-ptr" "amdgpu-no-hostcall-ptr" "amdgpu-no-lds-kernel-id" "amdgpu-no-multigrid-sync-arg" "amdgpu-no-queue-ptr" "amdgpu-no-workgroup-id-x" "amdgpu-no-workgroup-id-y" "amdgpu-no-workgroup-id-z" "amdgpu-no-workitem-id-x" "amdgpu-no-workitem-id-y" "amdgpu-no-workitem-id-z" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="gfx900" "target-features"="+16-bit-insts,+ci-insts,+cube-insts,+cvt-pknorm-vop2-insts,+dpp,+gfx8-insts,+gfx9-insts,+lerp-inst,+qsad-insts,+s-memrealtime,+s-memtime-inst,+sad-insts,+wavefrontsize64" "uniform-work-group-size"="true" }
attributes #1 = { alwaysinline convergent nofree norecurse nounwind "amdgpu-flat-work-group-size"="1,256" "amdgpu-no-cluster-id-x" "amdgpu-no-cluster-id-y" "amdgpu-no-cluster-id-z" "amdgpu-no-completion-action" "amdgpu-no-default-queue" "amdgpu-no-dispatch-id" "amdgpu-no-flat-scratch-init" "amdgpu-no-heap-ptr" "amdgpu-no-hostcall-ptr" "amdgpu-no-lds-kernel-id" "amdgpu-no-multigrid-sync-arg" "amdgpu-no-queue-ptr" "amdgpu-no-workgroup-id-y" "amdgpu-no-workgroup-id-z" "amdgpu-no-workitem-id-y" "amdgpu-no-workitem-id-z" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="gfx900" "target-features"="+16-bit-insts,+ci-insts,+cube-insts,+cvt-pknorm-vop2-insts,+dpp,+gfx8-insts,+gfx9-insts,+lerp-inst,+qsad-insts,+s-memrealtime,+s-memtime-inst,+sad-insts,+wavefrontsize64" "uniform-work-group-size"="false" }
attributes #2 = { nofree norecurse nosync nounwind memory(argmem: readwrite) "amdgpu-flat-work-group-size"="1,256" "amdgpu-no-cluster-id-x" "amdgpu-no-cluster-id-y" "amdgpu-no-cluster-id-z" "amdgpu-no-completion-action" "amdgpu-no-default-queue" "amdgpu-no-dispatch-id" "amdgpu-no-flat-scratch-init" "amdgpu-no-heap-ptr" "amdgpu-no-hostcall-ptr" "amdgpu-no-lds-kernel-id" "amdgpu-no-multigrid-sync-arg" "amdgpu-no-queue-ptr" "amdgpu-no-workgroup-id-x" "amdgpu-no-workgroup-id-y" "amdgpu-no-workgroup-id-z" "amdgpu-no-workitem-id-x" "amdgpu-no-workitem-id-y" "amdgpu-no-workitem-id-z" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="gfx900" "target-features"="+16-bit-insts,+ci-insts,+cube-insts,+cvt-pknorm-vop2-insts,+dpp,+gfx8-insts,+gfx9-insts,+lerp-inst,+qsad-insts,+s-memrealtime,+s-memtime-inst,+sad-insts,+wavefrontsize64" "uniform-work-group-size"="true" }
attributes #3 = { alwaysinline nofree norecurse nosync nounwind memory(argmem: readwrite) "amdgpu-flat-work-group-size"="1,256" "amdgpu-no-cluster-id-x" "amdgpu-no-cluster-id-y" "amdgpu-no-cluster-id-z" "amdgpu-no-completion-action" "amdgpu-no-default-queue" "amdgpu-no-dispatch-id" "amdgpu-no-flat-scratch-init" "amdgpu-no-heap-ptr" "amdgpu-no-hostcall-ptr" "amdgpu-no-lds-kernel-id" "amdgpu-no-multigrid-sync-arg" "amdgpu-no-queue-ptr" "amdgpu-no-workgroup-id-y" "amdgpu-no-workgroup-id-z" "amdgpu-no-workitem-id-y" "amdgpu-no-workitem-id-z" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="gfx900" "target-features"="+16-bit-insts,+ci-insts,+cube-insts,+cvt-pknorm-vop2-insts,+dpp,+gfx8-insts,+gfx9-insts,+lerp-inst,+qsad-insts,+s-memrealtime,+s-memtime-inst,+sad-insts,+wavefrontsize64" "uniform-work-group-size"="false" }
attributes #4 = { mustprogress nocallback nofree nosync nounwind speculatable willreturn memory(none) }
attributes #5 = { convergent mustprogress nocallback nofree nounwind willreturn }
attributes #6 = { nocallback nocreateundeforpoison nofree nosync nounwind speculatable willreturn memory(none) }

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2, !3, !4, !5, !6}
!opencl.ocl.version = !{!7}
!llvm.ident = !{!8}
!llvm.errno.tbaa = !{!9}

!0 = distinct !DICompileUnit(language: DW_LANG_OpenCL, file: !1, producer: "Debian clang version 22.1.8 (1~deb12u1)", isOptimized: true, runtimeVersion: 0, emissionKind: LineTablesOnly, splitDebugInlining: false, nameTableKind: None)
!1 = !DIFile(filename: "scan.cl", directory: ".", checksumkind: CSK_MD5, checksum: "f320ad8ccdc97d81517b6c886f62ec02")
!2 = !{i32 1, !"amdhsa_code_object_version", i32 500}
!3 = !{i32 7, !"Dwarf Version", i32 5}
!4 = !{i32 2, !"Debug Info Version", i32 3}
!5 = !{i32 1, !"wchar_size", i32 4}
!6 = !{i32 8, !"PIC Level", i32 2}
!7 = !{i32 1, i32 2}
!8 = !{!"Debian clang version 22.1.8 (1~deb12u1)"}
!9 = !{!10, !10, i64 0}
!10 = !{!"int", !11, i64 0}
!11 = !{!"omnipotent char", !12, i64 0}
!12 = !{!"Simple C/C++ TBAA"}
!13 = distinct !DISubprogram(name: "scan_groups", scope: !1, file: !1, line: 2, type: !14, scopeLine: 3, flags: DIFlagPrototyped | DIFlagAllCallsDescribed, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !0)
!14 = !DISubroutineType(types: !15)
!15 = !{}
!16 = !{i32 1, i32 1, i32 3}
!17 = !{!"none", !"none", !"none"}
!18 = !{!"uint*", !"uint*", !"uint*"}
!19 = !{!"", !"", !""}
!20 = !DILocation(line: 4, column: 15, scope: !21, inlinedAt: !22)
!21 = distinct !DISubprogram(name: "scan_groups", scope: !1, file: !1, line: 2, type: !14, scopeLine: 3, flags: DIFlagPrototyped | DIFlagAllCallsDescribed, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !0)
!22 = distinct !DILocation(line: 3, column: 1, scope: !13)
!23 = !DILocation(line: 4, column: 39, scope: !21, inlinedAt: !22)
!24 = !{!25, !25, i64 0}
!25 = !{!"short", !11, i64 0}
!26 = !DILocation(line: 5, column: 21, scope: !21, inlinedAt: !22)
!27 = !{!28, !28, i64 0}
!28 = !{!"long", !11, i64 0}
!29 = !DILocation(line: 5, column: 16, scope: !21, inlinedAt: !22)
!30 = !DILocation(line: 7, column: 28, scope: !21, inlinedAt: !22)
!31 = !DILocation(line: 7, column: 5, scope: !21, inlinedAt: !22)
!32 = !DILocation(line: 0, scope: !21, inlinedAt: !22)
!33 = !DILocation(line: 14, column: 28, scope: !21, inlinedAt: !22)
!34 = !DILocation(line: 15, column: 20, scope: !21, inlinedAt: !22)
!35 = !DILocation(line: 15, column: 12, scope: !21, inlinedAt: !22)
!36 = !DILocation(line: 8, column: 18, scope: !21, inlinedAt: !22)
!37 = !DILocation(line: 9, column: 9, scope: !21, inlinedAt: !22)
!38 = !DILocation(line: 10, column: 16, scope: !21, inlinedAt: !22)
!39 = !DILocation(line: 11, column: 20, scope: !21, inlinedAt: !22)
!40 = !DILocation(line: 11, column: 17, scope: !21, inlinedAt: !22)
!41 = !DILocation(line: 11, column: 13, scope: !21, inlinedAt: !22)
!42 = !DILocation(line: 12, column: 9, scope: !21, inlinedAt: !22)
!43 = !DILocation(line: 7, column: 40, scope: !21, inlinedAt: !22)
!44 = distinct !{!44, !31, !45}
!45 = !DILocation(line: 13, column: 5, scope: !21, inlinedAt: !22)
!46 = !DILocation(line: 16, column: 33, scope: !21, inlinedAt: !22)
!47 = !DILocation(line: 16, column: 9, scope: !21, inlinedAt: !22)
!48 = !DILocation(line: 17, column: 1, scope: !13)
!49 = !DILocation(line: 4, column: 15, scope: !21)
!50 = !DILocation(line: 4, column: 39, scope: !21)
!51 = !DILocation(line: 5, column: 21, scope: !21)
!52 = !DILocation(line: 5, column: 16, scope: !21)
!53 = !DILocation(line: 7, column: 28, scope: !21)
!54 = !DILocation(line: 7, column: 5, scope: !21)
!55 = !DILocation(line: 0, scope: !21)
!56 = !DILocation(line: 14, column: 28, scope: !21)
!57 = !DILocation(line: 15, column: 20, scope: !21)
!58 = !DILocation(line: 15, column: 12, scope: !21)
!59 = !DILocation(line: 8, column: 18, scope: !21)
!60 = !DILocation(line: 9, column: 9, scope: !21)
!61 = !DILocation(line: 10, column: 16, scope: !21)
!62 = !DILocation(line: 11, column: 20, scope: !21)
!63 = !DILocation(line: 11, column: 17, scope: !21)
!64 = !DILocation(line: 11, column: 13, scope: !21)
!65 = !DILocation(line: 12, column: 9, scope: !21)
!66 = !DILocation(line: 7, column: 40, scope: !21)
!67 = distinct !{!67, !54, !68}
!68 = !DILocation(line: 13, column: 5, scope: !21)
!69 = !DILocation(line: 16, column: 33, scope: !21)
!70 = !DILocation(line: 16, column: 9, scope: !21)
!71 = !DILocation(line: 17, column: 1, scope: !21)
!72 = distinct !DISubprogram(name: "add_totals", scope: !1, file: !1, line: 19, type: !14, scopeLine: 20, flags: DIFlagPrototyped | DIFlagAllCallsDescribed, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !0)
!73 = !{i32 1, i32 1}
!74 = !{!"none", !"none"}
!75 = !{!"uint*", !"uint*"}
!76 = !{!"", !"const"}
!77 = !DILocation(line: 23, column: 32, scope: !78, inlinedAt: !79)
!78 = distinct !DISubprogram(name: "add_totals", scope: !1, file: !1, line: 19, type: !14, scopeLine: 20, flags: DIFlagPrototyped | DIFlagAllCallsDescribed, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !0)
!79 = distinct !DILocation(line: 20, column: 1, scope: !72)
!80 = !DILocation(line: 23, column: 5, scope: !78, inlinedAt: !79)
!81 = !DILocation(line: 23, column: 26, scope: !78, inlinedAt: !79)
!82 = !DILocation(line: 24, column: 19, scope: !78, inlinedAt: !79)
!83 = !DILocation(line: 24, column: 16, scope: !78, inlinedAt: !79)
!84 = !DILocation(line: 23, column: 56, scope: !78, inlinedAt: !79)
!85 = distinct !{!85, !80, !86}
!86 = !DILocation(line: 24, column: 31, scope: !78, inlinedAt: !79)
!87 = !DILocation(line: 0, scope: !78, inlinedAt: !79)
!88 = !DILocation(line: 25, column: 10, scope: !78, inlinedAt: !79)
!89 = !DILocation(line: 25, column: 5, scope: !78, inlinedAt: !79)
!90 = !DILocation(line: 25, column: 28, scope: !78, inlinedAt: !79)
!91 = !DILocation(line: 26, column: 1, scope: !72)
!92 = !DILocation(line: 23, column: 32, scope: !78)
!93 = !DILocation(line: 23, column: 5, scope: !78)
!94 = !DILocation(line: 0, scope: !78)
!95 = !DILocation(line: 25, column: 10, scope: !78)
!96 = !DILocation(line: 25, column: 5, scope: !78)
!97 = !DILocation(line: 25, column: 28, scope: !78)
!98 = !DILocation(line: 26, column: 1, scope: !78)
!99 = !DILocation(line: 23, column: 26, scope: !78)
!100 = !DILocation(line: 24, column: 19, scope: !78)
!101 = !DILocation(line: 24, column: 16, scope: !78)
!102 = !DILocation(line: 23, column: 56, scope: !78)
!103 = distinct !{!103, !93, !104}
!104 = !DILocation(line: 24, column: 31, scope: !78)
