; RUN: ir-opt -passes=sroa,verify %s | FileCheck %s

; CHECK-LABEL: @second_lane(
; CHECK-NEXT: [[LANES:%.*]] = bitcast <2 x i64> %v to <4 x float>
; CHECK-NEXT: [[CHANGED:%.*]] = insertelement <4 x float> [[LANES]], float %x, i64 1
; CHECK-NEXT: [[WHOLE:%.*]] = bitcast <4 x float> [[CHANGED]] to <2 x i64>
; CHECK-NEXT: ret <2 x i64> [[WHOLE]]
define <2 x i64> @second_lane(<2 x i64> %v, float %x) {
  %slot = alloca [16 x i8], align 16
  store <2 x i64> %v, ptr %slot
  %second = getelementptr i8, ptr %slot, i64 4
  store float %x, ptr %second
  %whole = load <2 x i64>, ptr %slot
  ret <2 x i64> %whole
}
