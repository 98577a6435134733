; Linkage, initializers and aliases.
; RUN: not ir-verify --error-format=short %s 2>&1 | ir-filecheck %s --implicit-check-not=error:

$group = comdat any

; CHECK: :[[#@LINE+1]]:{{[0-9]+}}: error: a `common` variable must be initialized to zero
@common = common global i32 1
; CHECK: :[[#@LINE+1]]:{{[0-9]+}}: error: only an array can have `appending` linkage
@appending = appending global i32 0
; CHECK: :[[#@LINE+1]]:{{[0-9]+}}: error: only a definition can be in a comdat
@in_comdat = external global i32, comdat($group)
; CHECK: :[[#@LINE+1]]:{{[0-9]+}}: error: `dllimport` is for what another module defines
@imported = dllimport global i32 0
; CHECK: :[[#@LINE+1]]:{{[0-9]+}}: error: each member must be a global that has a name
@llvm.used = appending global [1 x ptr] [ptr null]
; CHECK: :[[#@LINE+1]]:{{[0-9]+}}: error: an alias must point to a definition, and `@in_comdat` is none
@to_declaration = alias i32, ptr @in_comdat
; CHECK: :[[#@LINE+1]]:{{[0-9]+}}: error: these aliases form a cycle, or a chain of over 1000
@itself = alias i32, ptr @itself
; CHECK: :[[#@LINE+1]]:{{[0-9]+}}: error: the resolver of an ifunc must be a function
@unresolved = ifunc void (), ptr @common

; CHECK: :[[#@LINE+1]]:{{[0-9]+}}: error: a name that begins with `llvm.` is an intrinsic's, which can't be defined
define void @llvm.mine() {
  ret void
}

; CHECK: :[[#@LINE+1]]:{{[0-9]+}}: error: the module flag "flag" is set twice
!llvm.module.flags = !{!0, !0}
!0 = !{i32 1, !"flag", i32 1}
