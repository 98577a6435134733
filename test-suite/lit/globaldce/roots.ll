; llvm.used and the constructor list are roots, a comdat lives or dies whole, and a dead cycle goes.
; RUN: ir-opt -passes=globaldce %s | FileCheck %s --implicit-check-not=dead

$group = comdat any
$dead_group = comdat any

; CHECK: @kept = internal global
; CHECK: @companion = linkonce_odr global
@kept = internal global i32 0
@companion = linkonce_odr global i32 0, comdat($group)
@dead_table = internal constant [1 x ptr] [ptr @dead_cycle]
@dead_member = linkonce_odr global i32 0, comdat($dead_group)
@llvm.used = appending global [1 x ptr] [ptr @kept], section "llvm.metadata"
@llvm.global_ctors = appending global [1 x { i32, ptr, ptr }] [{ i32, ptr, ptr } { i32 1, ptr @start, ptr null }]
@dead_alias = internal alias void (), ptr @start

declare void @dead_declaration()

; CHECK: define internal void @start()
define internal void @start() {
  call void @member()
  ret void
}

; CHECK: define linkonce_odr void @member()
define linkonce_odr void @member() comdat($group) {
  ret void
}

define internal ptr @dead_cycle() {
  call void @dead_declaration()
  ret ptr @dead_table
}
