; ModuleID = 'conflict.cl'
source_filename = "conflict.cl"
target datalayout = "e-m:e-p:64:64-p1:64:64-p2:32:32-p3:32:32-p4:64:64-p5:32:32-p6:32:32-p7:160:256:256:32-p8:128:128:128:48-p9:192:256:256:32-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-v2048:2048-n32:64-S32-A5-G1-ni:7:8:9"
target triple = "amdgcn-amd-amdhsa"

@row_sums.tile = internal unnamed_addr addrspace(3) global [64 x [32 x i32]] undef, align 4

; Function Attrs: convergent nofree norecurse nounwind
define protected amdgpu_kernel void @row_sums(ptr addrspace(1) noundef writeonly align 4 captures(none) %sums, ptr addrspace(1) noundef readonly align 4 captures(none) %matrix) local_unnamed_addr #0 !dbg !13 !kernel_arg_addr_space !16 !kernel_arg_access_qual !17 !kernel_arg_type !18 !kernel_arg_base_type !18 !kernel_arg_type_qual !19 !reqd_work_group_size !20 {
entry:
  %0 = tail call i32 @llvm.amdgcn.workitem.id.x(), !dbg !21
  %1 = and i32 %0, 31, !dbg !24
  %invariant.gep = getelementptr inbounds nuw i32, ptr addrspace(3) @row_sums.tile, i32 %1, !dbg !24
  br label %for.body.i, !dbg !24

for.cond.cleanup.i:                               ; preds = %for.body.i
  fence syncscope("workgroup") release, !dbg !25
  tail call void @llvm.amdgcn.s.barrier(), !dbg !25
  fence syncscope("workgroup") acquire, !dbg !25
  %arrayidx12.i = getelementptr inbounds nuw [32 x i32], ptr addrspace(3) @row_sums.tile, i32 %0
  br label %for.body10.i, !dbg !26

for.body.i:                                       ; preds = %entry, %for.body.i
  %i.0.i1 = phi i32 [ %0, %entry ], [ %add.i, %for.body.i ]
  %idxprom.i = zext nneg i32 %i.0.i1 to i64, !dbg !27
  %arrayidx.i = getelementptr inbounds nuw i32, ptr addrspace(1) %matrix, i64 %idxprom.i, !dbg !27
  %2 = load i32, ptr addrspace(1) %arrayidx.i, align 4, !dbg !27, !tbaa !9, !amdgpu.noclobber !15
  %div29.i = lshr i32 %i.0.i1, 5, !dbg !28
  %gep = getelementptr inbounds nuw [32 x i32], ptr addrspace(3) %invariant.gep, i32 %div29.i, !dbg !29
  store i32 %2, ptr addrspace(3) %gep, align 4, !dbg !30, !tbaa !9
  %add.i = add nuw nsw i32 %i.0.i1, 64, !dbg !31
  %cmp.i = icmp samesign ult i32 %i.0.i1, 1984, !dbg !32
  br i1 %cmp.i, label %for.body.i, label %for.cond.cleanup.i, !dbg !24, !llvm.loop !33

for.body10.i:                                     ; preds = %for.cond.cleanup.i, %for.body10.i
  %column.0.i3 = phi i32 [ 0, %for.cond.cleanup.i ], [ %inc.i, %for.body10.i ]
  %sum.0.i2 = phi i32 [ 0, %for.cond.cleanup.i ], [ %add15.i, %for.body10.i ]
  %arrayidx14.i = getelementptr inbounds nuw i32, ptr addrspace(3) %arrayidx12.i, i32 %column.0.i3, !dbg !36
  %3 = load i32, ptr addrspace(3) %arrayidx14.i, align 4, !dbg !36, !tbaa !9
  %add15.i = add i32 %3, %sum.0.i2, !dbg !37
  %inc.i = add nuw nsw i32 %column.0.i3, 1, !dbg !38
  %exitcond.not = icmp eq i32 %inc.i, 32, !dbg !39
  br i1 %exitcond.not, label %__clang_ocl_kern_imp_row_sums.exit, label %for.body10.i, !dbg !26, !llvm.loop !40

__clang_ocl_kern_imp_row_sums.exit:               ; preds = %for.body10.i
  %4 = zext nneg i32 %0 to i64, !dbg !21
  %arrayidx19.i = getelementptr inbounds nuw i32, ptr addrspace(1) %sums, i64 %4, !dbg !42
  store i32 %add15.i, ptr addrspace(1) %arrayidx19.i, align 4, !dbg !43, !tbaa !9
  ret void, !dbg !44
}

; Function Attrs: mustprogress nocallback nofree nosync nounwind speculatable willreturn memory(none)
declare noundef range(i32 0, 1024) i32 @llvm.amdgcn.workitem.id.x() #2

; Function Attrs: convergent mustprogress nocallback nofree nounwind willreturn
declare void @llvm.amdgcn.s.barrier() #3

attributes #0 = { convergent nofree norecurse nounwind "amdgpu-flat-work-group-size"="64,64" "amdgpu-no-cluster-id-x" "amdgpu-no-cluster-id-y" "amdgpu-no-cluster-id-z" "amdgpu-no-completion-action" "amdgpu-no-default-queue" "amdgpu-no-dispatch-id" "amdgpu-no-dispatch-ptr" "amdgpu-no-flat-scratch-init" "amdgpu-no-heap-ptr" "amdgpu-no-hostcall-ptr" "amdgpu-no-implicitarg-ptr" "amdgpu-no-lds-kernel-id" "amdgpu-no-multigrid-sync-arg" "amdgpu-no-queue-ptr" "amdgpu-no-workgroup-id-x" "amdgpu-no-workgroup-id-y" "amdgpu-no-workgroup-id-z" "amdgpu-no-workitem-id-x" "amdgpu-no-workitem-id-y" "amdgpu-no-workitem-id-z" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="gfx900" "target-features"="+16-bit-insts,+ci-insts,+cube-insts,+cvt-pknorm-vop2-insts,+dpp,+gfx8-insts,+gfx9-insts,+lerp-inst,+qsad-insts,+s-memrealtime,+s-memtime-inst,+sad-insts,+wavefrontsize64" "uniform-work-group-size"="true" }
attributes #1 = { alwaysinline convergent nofree norecurse nounwind "amdgpu-flat-work-group-size"="64,64" "amdgpu-no-cluster-id-x" "amdgpu-no-cluster-id-y" "amdgpu-no-cluster-id-z" "amdgpu-no-completion-action" "amdgpu-no-default-queue" "amdgpu-no-dispatch-id" "amdgpu-no-dispatch-ptr" "amdgpu-no-flat-scratch-init" "amdgpu-no-heap-ptr" "amdgpu-no-hostcall-ptr" "amdgpu-no-lds-kernel-id" "amdgpu-no-multigrid-sync-arg" "amdgpu-no-queue-ptr" "amdgpu-no-workgroup-id-x" "amdgpu-no-workgroup-id-y" "amdgpu-no-workgroup-id-z" "amdgpu-no-workitem-id-y" "amdgpu-no-workitem-id-z" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="gfx900" "target-features"="+16-bit-insts,+ci-insts,+cube-insts,+cvt-pknorm-vop2-insts,+dpp,+gfx8-insts,+gfx9-insts,+lerp-inst,+qsad-insts,+s-memrealtime,+s-memtime-inst,+sad-insts,+wavefrontsize64" "uniform-work-group-size"="false" }
attributes #2 = { mustprogress nocallback nofree nosync nounwind speculatable willreturn memory(none) }
attributes #3 = { convergent mustprogress nocallback nofree nounwind willreturn }

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2, !3, !4, !5, !6}
!opencl.ocl.version = !{!7}
!llvm.ident = !{!8}
!llvm.errno.tbaa = !{!9}

!0 = distinct !DICompileUnit(language: DW_LANG_OpenCL, file: !1, producer: "Debian clang version 22.1.8 (1~deb12u1)", isOptimized: true, runtimeVersion: 0, emissionKind: LineTablesOnly, splitDebugInlining: false, nameTableKind: None)
!1 = !DIFile(filename: "conflict.cl", directory: ".", checksumkind: CSK_MD5, checksum: "31012774942bc8293d4b8d4932da2779")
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
!13 = distinct !DISubprogram(name: "row_sums", scope: !1, file: !1, line: 6, type: !14, scopeLine: 7, flags: DIFlagPrototyped | DIFlagAllCallsDescribed, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !0)
!14 = !DISubroutineType(types: !15)
!15 = !{}
!16 = !{i32 1, i32 1}
!17 = !{!"none", !"none"}
!18 = !{!"uint*", !"uint*"}
!19 = !{!"", !"const"}
!20 = !{i32 64, i32 1, i32 1}
!21 = !DILocation(line: 9, column: 15, scope: !22, inlinedAt: !23)
!22 = distinct !DISubprogram(name: "row_sums", scope: !1, file: !1, line: 6, type: !14, scopeLine: 7, flags: DIFlagPrototyped | DIFlagAllCallsDescribed, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !0)
!23 = distinct !DILocation(line: 7, column: 1, scope: !13)
!24 = !DILocation(line: 12, column: 5, scope: !22, inlinedAt: !23)
!25 = !DILocation(line: 14, column: 5, scope: !22, inlinedAt: !23)
!26 = !DILocation(line: 16, column: 5, scope: !22, inlinedAt: !23)
!27 = !DILocation(line: 13, column: 42, scope: !22, inlinedAt: !23)
!28 = !DILocation(line: 13, column: 16, scope: !22, inlinedAt: !23)
!29 = !DILocation(line: 13, column: 9, scope: !22, inlinedAt: !23)
!30 = !DILocation(line: 13, column: 40, scope: !22, inlinedAt: !23)
!31 = !DILocation(line: 12, column: 45, scope: !22, inlinedAt: !23)
!32 = !DILocation(line: 12, column: 25, scope: !22, inlinedAt: !23)
!33 = distinct !{!33, !24, !34, !35}
!34 = !DILocation(line: 13, column: 50, scope: !22, inlinedAt: !23)
!35 = !{!"llvm.loop.unroll.disable"}
!36 = !DILocation(line: 17, column: 16, scope: !22, inlinedAt: !23)
!37 = !DILocation(line: 17, column: 13, scope: !22, inlinedAt: !23)
!38 = !DILocation(line: 16, column: 51, scope: !22, inlinedAt: !23)
!39 = !DILocation(line: 16, column: 34, scope: !22, inlinedAt: !23)
!40 = distinct !{!40, !26, !41, !35}
!41 = !DILocation(line: 17, column: 31, scope: !22, inlinedAt: !23)
!42 = !DILocation(line: 18, column: 5, scope: !22, inlinedAt: !23)
!43 = !DILocation(line: 18, column: 14, scope: !22, inlinedAt: !23)
!44 = !DILocation(line: 19, column: 1, scope: !13)
!45 = !DILocation(line: 9, column: 15, scope: !22)
!46 = !DILocation(line: 12, column: 5, scope: !22)
!47 = !DILocation(line: 14, column: 5, scope: !22)
!48 = !DILocation(line: 16, column: 5, scope: !22)
!49 = !DILocation(line: 13, column: 42, scope: !22)
!50 = !DILocation(line: 13, column: 16, scope: !22)
!51 = !DILocation(line: 13, column: 9, scope: !22)
!52 = !DILocation(line: 13, column: 40, scope: !22)
!53 = !DILocation(line: 12, column: 45, scope: !22)
!54 = !DILocation(line: 12, column: 25, scope: !22)
!55 = distinct !{!55, !46, !56, !35}
!56 = !DILocation(line: 13, column: 50, scope: !22)
!57 = !DILocation(line: 18, column: 5, scope: !22)
!58 = !DILocation(line: 18, column: 14, scope: !22)
!59 = !DILocation(line: 19, column: 1, scope: !22)
!60 = !DILocation(line: 17, column: 16, scope: !22)
!61 = !DILocation(line: 17, column: 13, scope: !22)
!62 = !DILocation(line: 16, column: 51, scope: !22)
!63 = !DILocation(line: 16, column: 34, scope: !22)
!64 = distinct !{!64, !48, !65, !35}
!65 = !DILocation(line: 17, column: 31, scope: !22)
