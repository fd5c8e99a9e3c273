// Data is named by its BLAKE2b hash of 16 bytes (RFC 7693), so that equal data is stored once.
#include <stdint.h>
#include <stdio.h>
#include <string.h>

typedef struct { char hex[33]; } Name;

static const uint64_t START[8] = {
    0x6a09e667f3bcc908, 0xbb67ae8584caa73b, 0x3c6ef372fe94f82b, 0xa54ff53a5f1d36f1,
    0x510e527fade682d1, 0x9b05688c2b3e6c1f, 0x1f83d9abfb41bd6b, 0x5be0cd19137e2179,
};
// The order in which each round takes the block's 16 words, a hex digit for each.
static const uint64_t ORDERS[10] = {
    0x0123456789abcdef, 0xea489fd61c02b753, 0xb8c052fdae367194, 0x7931dcbe265a40f8,
    0x905724afe1bc683d, 0x2c6a0b834d75fe19, 0xc51fed4a0763928b, 0xdb7ec13950f4862a,
    0x6fe9b308c2d714a5, 0xa2847615fb9e3cd0,
};

static uint64_t rotated(uint64_t x, int bits) { return x >> bits | x << (64 - bits); }

static void absorb(uint64_t state[8], const uint64_t block[16], uint64_t bytes, int is_last)
{
    uint64_t v[16];
    memcpy(v, state, 64);
    memcpy(v + 8, START, 64);
    v[12] ^= bytes;
    v[14] ^= -(uint64_t)is_last;
#pragma GCC unroll 12
    for (int round = 0; round < 12; round++) {
#pragma GCC unroll 16
        for (int step = 0; step < 16; step++) {  // two for each column, then for each diagonal
            const int a = step / 2 % 4, slant = step / 8, second = step % 2;
            const int b = 4 + (a + slant) % 4, c = 8 + (a + 2 * slant) % 4;
            const int d = 12 + (a + 3 * slant) % 4;
            v[a] += v[b] + block[ORDERS[round % 10] >> (60 - 4 * step) & 15];
            v[d] = rotated(v[d] ^ v[a], second ? 16 : 32);
            v[c] += v[d];
            v[b] = rotated(v[b] ^ v[c], second ? 63 : 24);
        }
    }
    for (int i = 0; i < 8; i++) state[i] ^= v[i] ^ v[i + 8];
}

static Name name_of(const void *data, size_t size)
{
    uint64_t state[8];
    memcpy(state, START, sizeof state);
    state[0] ^= 0x01010010;  // no key, and a hash of 16 bytes
    size_t done = 0;
    do {
        uint64_t block[16] = {0};
        const size_t taken = size - done < sizeof block ? size - done : sizeof block;
        memcpy(block, (const char *)data + done, taken);
        done += taken;
        absorb(state, block, done, done == size);
    } while (done < size);
    Name name;
    sprintf(name.hex, "%016llx%016llx", (unsigned long long)__builtin_bswap64(state[0]),
            (unsigned long long)__builtin_bswap64(state[1]));
    return name;
}
