// One function of immintrin.h for each way in which we compile them. Those that the processor lacks are only compiled.
#include <immintrin.h>
#include <stdio.h>
#include <string.h>

_Alignas(64) unsigned char bytes[256];
_Alignas(64) float floats[64];

static void show(const char *name, const void *result, int size) {
  printf("%s:", name);
  for (int index = 0; index < size; index++) printf(" %02x", ((const unsigned char *)result)[index]);
  puts("");
}
#define SHOW(expression)                          \
  do {                                            \
    __typeof__(expression) result = (expression); \
    show(#expression, &result, sizeof result);    \
  } while (0)

__attribute__((noinline)) void up_to_avx2(__m256i a, __m256i b, __m256 x, __m256 y) {
  SHOW(_mm256_shuffle_epi8(a, b));
  SHOW(_mm256_maddubs_epi16(a, b));
  SHOW(_mm256_permutevar8x32_epi32(a, b));
  SHOW(_mm256_mpsadbw_epu8(a, b, 0x2b));
  SHOW(_mm256_movemask_epi8(_mm256_cmpgt_epi8(a, b)));
  SHOW(_mm256_i32gather_ps(floats, _mm256_and_si256(a, _mm256_set1_epi32(63)), 4));
  SHOW(_mm256_fmadd_ps(x, y, x));
  SHOW(_mm256_fmaddsub_ps(x, y, y));
  SHOW(_mm256_cmp_ps(x, y, _CMP_GE_OQ));
  SHOW(_mm256_cvtph_ps(_mm256_cvtps_ph(x, _MM_FROUND_TO_ZERO)));
  SHOW(_pext_u64(_mm256_extract_epi64(a, 3), 0xf0f0));
  __m256i sum;
  asm("vpaddb %2, %1, %0" : "=x"(sum) : "x"(a), "x"(b));
  asm("vpsubw %1, %0, %0" : "+x"(sum) : "xm"(a));
  SHOW(sum);
}

__attribute__((noinline, target("avx512f,avx512bw,avx512vl,avx512dq,avx512vbmi,avx512vnni,vpclmulqdq,gfni")))
void avx512(__m512i a, __m512i b, __m512 x, __m512 y) {
  SHOW(_mm512_clmulepi64_epi128(a, b, 0x10));
  SHOW(_mm512_ternarylogic_epi32(a, b, (__m512i)x, 0xca));
  SHOW(_mm512_gf2p8affine_epi64_epi8(a, b, 3));
  SHOW(_mm512_cmplt_epu8_mask(a, b));
  SHOW(_mm512_permutex2var_epi8(a, b, (__m512i)y));
  SHOW(_mm512_mask_compress_epi32(a, 0x1234, b));
  SHOW(_mm512_dpbusd_epi32(a, b, a));
  SHOW(_mm512_cvtsepi32_epi8(a));
  SHOW(_mm512_srai_epi64(a, bytes[1] & 63));
  SHOW(_mm512_mul_round_ps(x, y, _MM_FROUND_TO_POS_INF | _MM_FROUND_NO_EXC));
  SHOW(_mm512_mask_i32gather_ps(x, 0xf00f, _mm512_and_si512(a, _mm512_set1_epi32(63)), floats, 4));
}

__attribute__((target("avx512f"))) void call_avx512(void) {
  avx512(_mm512_load_si512(bytes), _mm512_load_si512(bytes + 64), _mm512_load_ps(floats), _mm512_load_ps(floats + 16));
}

__attribute__((target("rdrnd,fxsr"))) void machine_state(void) {
  _Alignas(16) char area[512];
  unsigned value, processor;
  _fxsave(area);
  while (!_rdrand32_step(&value)) {}
  printf("%d %d\n", memcmp(area + 24, &(unsigned){_mm_getcsr()}, 4), __builtin_ia32_rdtscp(&processor) > 0);
}

int main(void) {
  for (int index = 0; index < 256; index++) bytes[index] = index * index * 37 + index / 3;
  for (int index = 0; index < 64; index++) floats[index] = (bytes[index] - 100) / 7.0f;
  up_to_avx2(*(__m256i *)bytes, *(__m256i *)(bytes + 32), *(__m256 *)floats, *(__m256 *)(floats + 8));
  if (__builtin_cpu_supports("avx512vnni") && __builtin_cpu_supports("gfni")) call_avx512();
  machine_state();
  puts("done");
}
