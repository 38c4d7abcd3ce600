// Kernels that map what is small: parts of a word, flags and counters, and the requests of one SM.
__device__ inline unsigned scrambled(unsigned x)
{
    x *= 0x9e3779b1;
    x = (x ^ x >> 15) * 0x85ebca6b;
    return x ^ x >> 13;
}

// Stores a value that is never seen, through no branch.
__device__ inline void keep(unsigned value, unsigned *out)
{
    asm volatile("{ .reg .pred p; setp.eq.u32 p, %0, 0xC0490FDB; @p st.global.u32 [%1], %0; }" ::"r"(value), "l"(out));
}

// Stores an element in each round, and loads the one `ahead` bytes on. Word w of a thread is `pitch` words after w - 1.
template <typename T>
__device__ inline unsigned store_and_load(unsigned *words, unsigned pitch, bool by_lane, unsigned ahead, int rounds)
{
    unsigned sum = 0;
    auto element = [=](unsigned byte) { return (T *)(words + byte % 256 / 4 * pitch) + byte % 4 / sizeof(T); };
#pragma unroll 1
    for (int round = 0; round < rounds; round++) {
        const unsigned byte = scrambled(round + (by_lane ? threadIdx.x << 16 : 0));
        *element(byte) = T(sum + round);
        sum += *element(byte + ahead);
    }
    return sum;
}

__device__ inline unsigned narrow_of(int bytes, unsigned *words, unsigned pitch, bool by_lane, unsigned ahead,
                                     int rounds)
{
    return bytes == 1   ? store_and_load<unsigned char>(words, pitch, by_lane, ahead, rounds)
           : bytes == 2 ? store_and_load<unsigned short>(words, pitch, by_lane, ahead, rounds)
                        : store_and_load<unsigned>(words, pitch, by_lane, ahead, rounds);
}

extern "C" __global__ void narrow_local(unsigned *out, int bytes, int by_lane, unsigned ahead, int rounds)
{
    unsigned words[64];
    for (int i = 0; i < 64; i++)
        words[i] = i;
    keep(narrow_of(bytes, words, 1, by_lane, ahead, rounds), out);
}

// The same in global memory, laid out as local memory is, and read once beforehand.
extern "C" __global__ void narrow_global(unsigned *data, unsigned *out, int bytes, int by_lane, unsigned ahead,
                                         int rounds)
{
    unsigned *words = data + (blockIdx.x * blockDim.x + threadIdx.x) / 32 * 32 * 64 + threadIdx.x % 32, sum = 0;
    for (int i = 0; i < 64; i++)
        sum += words[i * 32];
    keep(sum, out);
    keep(narrow_of(bytes, words, 32, by_lane, ahead, rounds), out);
}

// Clears a local array an element at a time, in order.
extern "C" __global__ void clear_local(unsigned *out, int bytes, int count, unsigned last)
{
    unsigned words[64];
#pragma unroll 1
    for (int i = 0; i < count; i += 4)
        if (bytes == 1)
            for (int j = 0; j < 4; j++)
                asm volatile("st.local.u8 [%0], %1;" ::"l"(__cvta_generic_to_local(words) + i + j), "r"(j) : "memory");
        else
            words[i / 4] = i;
    keep(words[last], out);
}

// Lanes add to words of a table of 2^span_bits: all to different ones, or each to any. Each round has another table.
extern "C" __global__ void lane_atomics(float *data, int span_bits, int distinct, int rounds)
{
    const unsigned warp = (blockIdx.x * blockDim.x + threadIdx.x) / 32, lane = threadIdx.x % 32;
#pragma unroll 4
    for (int round = 0; round < rounds; round++) {
        const unsigned seed = scrambled(warp << 10 | round);
        const unsigned word = distinct ? (seed | 1) * (lane ^ seed >> 27) + (seed >> 8) : scrambled(seed + lane);
        atomicAdd(data + (seed >> 4 << span_bits | word & (1u << span_bits) - 1) % (1 << 20), 1.0f);
    }
}

// Each thread walks along its own row: it loads, stores, copies to another buffer, or updates in place.
extern "C" __global__ void rows(unsigned *from, unsigned *to, unsigned pitch, int mode, int length)
{
    const unsigned first = (blockIdx.x * blockDim.x + threadIdx.x) * pitch;
    unsigned sum = 0;
#pragma unroll 4
    for (int i = 0; i < length; i++) {
        const unsigned value = mode == 1 ? i : from[first + i % pitch];
        sum += value;
        if (mode)
            (mode == 3 ? from : to)[first + i % pitch] = value + 1;
    }
    keep(sum, to);
}

// So many lanes of each warp set a flag in each round, and one may add to a counter so many words after it.
extern "C" __global__ void flags(unsigned *data, unsigned *out, int bytes, unsigned lanes, unsigned counter, int rounds)
{
    unsigned sum = 0;
#pragma unroll 1
    for (int round = 0; round < rounds; round++) {
        if (counter && threadIdx.x % 32 == 0)
            sum += atomicAdd(data + counter, 1);
        if (threadIdx.x % 32 < lanes && bytes == 1)
            asm volatile("st.global.u8 [%0], %1;" ::"l"(data), "r"(round));
        else if (threadIdx.x % 32 < lanes)
            asm volatile("st.global.u32 [%0], %1;" ::"l"(data), "r"(round));
    }
    keep(sum, out);
}

// Warps add to two counters, so many words apart, in turn.
extern "C" __global__ void counters(unsigned *data, unsigned apart, int rounds)
{
#pragma unroll 1
    for (int round = 0; round < rounds; round++)
        if (threadIdx.x % 32 == 0)
            atomicAdd(data + round % 2 * apart, 1);
}

// Blocks pass a turn round, each waiting on a flag of its own, `pitch` words from the next one's.
extern "C" __global__ void relay(volatile unsigned *turns, unsigned pitch, unsigned rounds)
{
    for (unsigned round = 1; round <= rounds; round++) {
        while (turns[blockIdx.x * pitch] < round - (blockIdx.x == 0))
            continue;
        turns[(blockIdx.x + 1) % gridDim.x * pitch] = round;
    }
}

// One thread reads 64 lines of zeros again and again, each after the last: past L1, or as volatile.
extern "C" __global__ void polls(unsigned *data, unsigned *out, int is_volatile, int rounds)
{
    unsigned value = 0;
#pragma unroll 1
    for (int round = 0; round < rounds; round++) {
        unsigned *at = data + round % 64 * 1056 + value;
        value = is_volatile ? *(volatile unsigned *)at : __ldcg(at);
    }
    keep(value, out);
}

// Warp 0 reads lines that are in L1 or L2, each after the last, while another reads new ones from HBM.
extern "C" __global__ void behind(unsigned *data, unsigned *out, int in_l1, unsigned other_warp, int rounds)
{
    unsigned value = 0;
    if (threadIdx.x == 0)
#pragma unroll 1
        for (int round = 0; round < rounds; round++)
            value = in_l1 ? data[round % 4 * 32 + value] : __ldcg(data + round % 4 * 32 + value);
    else if (threadIdx.x == other_warp * 32)
#pragma unroll 1
        for (int round = 1; round <= 200; round++)
            value = data[round * 1056 + value];
    keep(value, out);
}

// Each run of neighbouring threads adds to one word, as the rows of a sorted sparse matrix do.
extern "C" __global__ void segments(int *data, unsigned run, unsigned pitch, int is_real)
{
    int *word = data + (blockIdx.x * blockDim.x + threadIdx.x) / run * pitch;
    if (is_real)
        atomicAdd((float *)word, 1.0f);
    else
        atomicAdd(word, threadIdx.x);
}
