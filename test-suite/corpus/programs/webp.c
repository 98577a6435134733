#include "sample.h"
size_t WebPEncodeRGB(const uint8_t *rgb, int width, int height, int stride, float quality, uint8_t **file);
size_t WebPEncodeLosslessRGB(const uint8_t *rgb, int width, int height, int stride, uint8_t **file);
uint8_t *WebPDecodeRGB(const uint8_t *file, size_t size, int *width, int *height);

enum { SIDE = 640, BYTES = SIDE * SIDE * 3 };
static uint8_t image[BYTES];

int main(void) {
    uint64_t state = 3;
    for (int i = 0; i < BYTES; i++) {
        int x = i / 3 % SIDE, y = i / 3 / SIDE;
        image[i] = (x * x + y * y * (1 + i % 3)) / 900 + (x / 40 + y / 40) % 2 * 60 + next_random(&state) % 8;
    }
    for (int quality = 0; quality <= 90; quality += 30) {
        uint8_t *file;
        size_t size = quality ? WebPEncodeRGB(image, SIDE, SIDE, SIDE * 3, quality, &file)
                              : WebPEncodeLosslessRGB(image, SIDE, SIDE, SIDE * 3, &file);
        report("encoded", quality, file, size);
        int width, height;
        uint8_t *decoded = WebPDecodeRGB(file, size, &width, &height);
        if (!decoded) return 1;
        report("decoded", quality, decoded, BYTES);
    }
}
