// Kernels that map one level of the memory each. Every workload beside this file sweeps one or two of their arguments.
enum Mode { READ, WRITE, UPDATE, REDUCE, ATOMIC, UPDATE_THROUGH_L1 };
enum { DEPTH = 4 }; // accesses that a thread has in flight

// A permutation of the numbers below 2^bits.
__device__ inline unsigned shuffled(unsigned x, int bits)
{
    const unsigned mask = (1u << bits) - 1;
    x = x * 0x9e3779b1 & mask;
    x ^= x >> (bits + 1) / 2;
    x = x * 0x85ebca6b & mask;
    return x ^ x >> (bits + 1) / 2;
}

__device__ inline unsigned thread_number()
{
    return blockIdx.x * blockDim.x + threadIdx.x;
}

// Stores a value that is never seen, through no branch.
__device__ inline void keep(float value, float *out)
{
    asm volatile("{ .reg .pred p; setp.eq.f32 p, %0, 0fC0490FDB; @p st.global.f32 [%1], %0; }" ::"f"(value), "l"(out));
}

__device__ inline float &first(float &value)
{
    return value;
}

__device__ inline float &first(float4 &value)
{
    return value.x;
}

__device__ inline float total(float value)
{
    return value;
}

__device__ inline float total(float4 value)
{
    return value.x + value.y + value.z + value.w;
}

template <Mode mode, typename T> __device__ inline void touch(T *(&at)[DEPTH], float *out)
{
    T values[DEPTH] = {};
    float sum = 0;
    for (int i = 0; i < DEPTH; i++)
        if (mode == REDUCE)
            atomicAdd(&first(*at[i]), 1.0f);
        else if (mode == ATOMIC)
            first(values[i]) = atomicAdd(&first(*at[i]), 1.0f);
        else if (mode != WRITE)
            values[i] = mode == UPDATE_THROUGH_L1 ? *at[i] : __ldcg(at[i]);
    for (int i = 0; i < DEPTH; i++) {
        sum += first(values[i]) = total(values[i]) + 1;
        if (mode == WRITE || mode == UPDATE || mode == UPDATE_THROUGH_L1)
            *at[i] = values[i];
    }
    keep(sum, out);
}

template <typename T> __device__ inline void touch(T *(&at)[DEPTH], float *out, int mode)
{
    mode == READ     ? touch<READ>(at, out)
    : mode == WRITE  ? touch<WRITE>(at, out)
    : mode == UPDATE ? touch<UPDATE>(at, out)
    : mode == REDUCE ? touch<REDUCE>(at, out)
    : mode == ATOMIC ? touch<ATOMIC>(at, out)
                     : touch<UPDATE_THROUGH_L1>(at, out);
}

// Pieces of 2^piece_bits elements lie `stride` elements apart. They go in groups of 2^group_bits, and those at random
// among 2^span_bits places. The first `reading` blocks only read.
template <typename T>
__device__ inline void scatter(T *data, float *out, int piece_bits, unsigned stride, int group_bits, int span_bits,
                               int mode, unsigned reading)
{
    T *at[DEPTH];
    for (int i = 0; i < DEPTH; i++) {
        const unsigned element = (blockIdx.x * DEPTH + i) * blockDim.x + threadIdx.x, piece = element >> piece_bits;
        const unsigned group = shuffled(piece >> group_bits, max(span_bits, 24)) & ((1u << span_bits) - 1);
        at[i] = data + size_t((group << group_bits) + (piece & ((1u << group_bits) - 1))) * stride +
                (element & ((1u << piece_bits) - 1));
    }
    touch(at, out, blockIdx.x < reading ? READ : mode);
}

extern "C" __global__ void words(float *data, float *out, int piece_bits, unsigned stride, int group_bits,
                                 int span_bits, int mode, unsigned reading)
{
    scatter(data, out, piece_bits, stride, group_bits, span_bits, mode, reading);
}

// Runs of 2^run_bits bytes, each once, in random order within 2^span_bits bytes. Each thread takes 16 bytes at a time.
extern "C" __global__ void runs(float4 *data, float *out, int run_bits, int span_bits, int mode)
{
    float4 *at[DEPTH];
    for (int i = 0; i < DEPTH; i++) {
        const unsigned element = (blockIdx.x * DEPTH + i) * blockDim.x + threadIdx.x, bits = run_bits - 4;
        at[i] = data + (shuffled(element >> bits, span_bits - run_bits) << bits) + (element & ((1u << bits) - 1));
    }
    touch(at, out, mode);
}

// Pieces of 2^piece_bits words, `stride` words apart and in order.
extern "C" __global__ void strides(float *data, float *out, int piece_bits, unsigned stride, int mode)
{
    float *at[DEPTH];
    for (int i = 0; i < DEPTH; i++) {
        const unsigned element = (blockIdx.x * DEPTH + i) * blockDim.x + threadIdx.x;
        at[i] = data + size_t(element >> piece_bits) * stride + (element & ((1u << piece_bits) - 1));
    }
    touch(at, out, mode);
}

// Blocks pass over a buffer again and again, `count` blocks to a pass.
extern "C" __global__ void passes(float4 *data, float *out, unsigned count, int mode)
{
    float4 *at[DEPTH];
    for (int i = 0; i < DEPTH; i++)
        at[i] = data + (blockIdx.x % count * DEPTH + i) * blockDim.x + threadIdx.x;
    touch(at, out, mode);
}

template <int reads> __device__ inline float4 gather(const float4 *data, unsigned length)
{
    float4 sum = {};
#pragma unroll
    for (int i = 0; i < reads; i++) {
        const float4 value = data[i * length];
        sum = {sum.x + value.x, sum.y + value.y, sum.z + value.z, sum.w + value.w};
    }
    return sum;
}

// Reads 1, 2, 4, 8 or 16 arrays and writes others, or the first of the same.
extern "C" __global__ void streams(float4 *data, float *out, unsigned length, int reads, int writes, int first_written)
{
    data += thread_number();
    const float4 sum = reads == 1   ? gather<1>(data, length)
                       : reads == 2 ? gather<2>(data, length)
                       : reads == 4 ? gather<4>(data, length)
                       : reads == 8 ? gather<8>(data, length)
                                    : gather<16>(data, length);
#pragma unroll 1
    for (int i = 0; i < writes; i++)
        data[(first_written + i) * length] = sum;
    keep(total(sum), out);
}

// Each warp has one access in flight, so its rate gives the latency. Warps lie `apart` elements from each other, and
// each moves on by `step`.
template <typename T>
__device__ inline void paced(T *data, float *out, int rounds, unsigned apart, unsigned step, unsigned written_at)
{
    float sum = 0;
    data += thread_number() / 32 * apart + threadIdx.x % 32;
#pragma unroll 1
    for (int round = 0; round < rounds; round++, data += step) {
        const T value = *data;
        sum += total(value);
        if (written_at)
            data[written_at] = value;
    }
    keep(sum, out);
}

extern "C" __global__ void paced_words(float *data, float *out, int rounds, unsigned apart, unsigned step,
                                       unsigned written_at)
{
    paced(data, out, rounds, apart, step, written_at);
}

extern "C" __global__ void paced_vectors(float4 *data, float *out, int rounds, unsigned apart, unsigned step,
                                         unsigned written_at)
{
    paced(data, out, rounds, apart, step, written_at);
}

// The same with half a line for each warp, which it reads, copies to `written_at`, or changes in place.
extern "C" __global__ void paced_halves(unsigned short *data, float *out, int rounds, unsigned apart, unsigned step,
                                        int written_at)
{
    unsigned sum = 0;
    data += thread_number() / 32 * apart + threadIdx.x % 32;
#pragma unroll 1
    for (int round = 0; round < rounds; round++, data += step) {
        sum += *data;
        if (written_at >= 0)
            data[written_at] = sum;
    }
    keep(__uint_as_float(sum), out);
}

// Each thread goes down a column, with eight reads in flight and so many writes after them.
extern "C" __global__ void columns(const float *__restrict__ in, float *__restrict__ out, int rounds, unsigned pitch,
                                   int writes)
{
    float sum = 0;
#pragma unroll 1
    for (unsigned round = 0, at = thread_number(); round < rounds; round++, at += 8 * pitch) {
        for (int i = 0; i < 8; i++)
            sum += in[at + i * pitch];
        for (int i = 0; i < 4; i++)
            if (i < writes)
                out[at + i * pitch] = sum;
    }
    keep(sum, out);
}

// `sharers` neighbouring blocks of one warp read a line by the clock, each `lag` cycles after the last. They go round
// `count` lines, so that the reads hit in L2, or never do.
extern "C" __global__ void share_late(const float *data, float *out, unsigned sharers, unsigned lag, unsigned count)
{
    enum { PERIOD = 4096, ROUNDS = 64 };
    float sum = 0;
    unsigned due = (unsigned(clock()) / PERIOD + 2) * PERIOD;
    for (int round = 0; round < ROUNDS; round++, due += PERIOD) {
        const float *at = data + (blockIdx.x / sharers * count + due / PERIOD % count) * 32 + threadIdx.x;
        while (int(unsigned(clock()) - due - blockIdx.x % sharers * lag) < 0)
            continue;
        sum += __ldcg(at);
    }
    keep(sum, out);
}

// Copies 16 B for each thread to rows of `pitch` bytes in shared memory, `lanes` to a row.
extern "C" __global__ void stage(const float4 *data, float *out, unsigned lanes, unsigned pitch, unsigned swizzle)
{
    __shared__ __align__(128) char rows[32768];
    const unsigned row = threadIdx.x / lanes, place = (threadIdx.x ^ row * swizzle) % lanes;
    const unsigned to = __cvta_generic_to_shared(rows + row * pitch + place * 16);
#pragma unroll 4
    for (int round = 0; round < 256; round++)
        asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(to),
                     "l"(data + ((blockIdx.x * 4 + round % 4) * blockDim.x + threadIdx.x) / lanes * max(lanes, 8) +
                         threadIdx.x % lanes));
    asm volatile("cp.async.wait_all;");
    keep(*reinterpret_cast<float *>(rows), out);
}

// Each of `lines` lanes writes a word of a line, and at once another `apart` words on. With `sharing`, two warps write
// to the same lines instead, once each.
template <bool sharing> __device__ inline void write_twice(float *data, unsigned lines, unsigned apart)
{
    const unsigned warp = thread_number() / 32, lane = threadIdx.x % 32;
    float *at = data + ((warp >> sharing) * 32 + lane) * 32 + (sharing ? warp % 2 * apart : 0), *next = at + apart;
#pragma unroll 1
    for (int round = 0; round < 8; round++) {
        const unsigned start = clock();
        __syncthreads();
        if (lane < lines) {
            *at = 1;
            if (!sharing)
                *next = 2;
        }
        while (unsigned(clock()) - start < 4000)
            continue;
    }
}

extern "C" __global__ void combine(float *data, unsigned lines, unsigned apart, int sharing)
{
    sharing ? write_twice<true>(data, lines, apart) : write_twice<false>(data, lines, apart);
}

// Sixteen loads that hit in L1, `step` words apart, with the lanes `stride` words apart.
template <int step> __device__ inline void hit(const float *data, float *out, unsigned stride, int rounds)
{
    float sum = 0;
#pragma unroll 1
    for (int round = 0; round < rounds; round++) {
        const float *at = data + threadIdx.x % 32 * stride + round % 4 * 32;
#pragma unroll
        for (int i = 0; i < 16; i++)
            sum += at[i * step];
    }
    keep(sum, out);
}

extern "C" __global__ void hits(const float *__restrict__ data, float *out, int step, unsigned stride, int rounds)
{
    step == 1 ? hit<1>(data, out, stride, rounds) : hit<32>(data, out, stride, rounds);
}

enum Stream { READS, WRITES, READS_EVICT_FIRST, WRITES_EVICT_FIRST, READS_BESIDE_EVICT_LAST };

// Blocks pass over a table of `count` pieces again and again, while a stream goes by at the same rate.
extern "C" __global__ void beside_stream(const float4 *table, float4 *stream, float *out, unsigned count, int kind)
{
    float sum = 0;
    unsigned long long policy;
    asm("createpolicy.fractional.L2::evict_last.b64 %0, 1.0;" : "=l"(policy));
    for (int i = 0; i < 2; i++) {
        const float4 *entry = table + (blockIdx.x % count * 2 + i) * blockDim.x + threadIdx.x;
        float4 value, *at = stream + (blockIdx.x * 2 + i) * blockDim.x + threadIdx.x;
        if (kind == READS_BESIDE_EVICT_LAST)
            asm("ld.global.L2::cache_hint.v4.f32 {%0, %1, %2, %3}, [%4], %5;"
                : "=f"(value.x), "=f"(value.y), "=f"(value.z), "=f"(value.w)
                : "l"(entry), "l"(policy));
        else
            value = __ldcg(entry);
        sum += total(value);
        if (kind == WRITES)
            *at = {1, 2, 3, 4};
        else if (kind == WRITES_EVICT_FIRST)
            __stcs(at, {1, 2, 3, 4});
        else
            sum += total(kind == READS_EVICT_FIRST ? __ldcs(at) : __ldcg(at));
    }
    keep(sum, out);
}

enum Company { ALONE, LOADS, LOADS_PAST_L1, STORES };

// Each block reads its own `lines` through L1, in order or at random, while a stream may go by at the same rate.
extern "C" __global__ void reread(const float *data, float *stream, float *out, unsigned lines, int rounds, int random,
                                  int company)
{
    float sum = 0;
    unsigned line = threadIdx.x / 32, key = line * 0x9e3779b1;
    data += blockIdx.x * lines * 32 + threadIdx.x % 32;
    stream += blockIdx.x * rounds * blockDim.x + threadIdx.x;
#pragma unroll 4
    for (int round = 0; round < rounds; round++, stream += blockDim.x) {
        key = key * 1664525 + 1013904223;
        sum += __ldca(data + (random ? __umulhi(key, lines) : line) * 32);
        line += blockDim.x / 32;
        line -= line >= lines ? lines : 0;
        sum += company == LOADS ? __ldca(stream) : company == LOADS_PAST_L1 ? __ldcg(stream) : 0;
        if (company == STORES)
            *stream = 1;
    }
    keep(sum, out);
}

// `sharers` blocks, `apart` from each other, read the same words past L1, each starting `lag` rounds after the last.
extern "C" __global__ void share(const float4 *data, float *out, unsigned rounds, unsigned sharers, unsigned apart,
                                 unsigned lag)
{
    const unsigned rank = blockIdx.x / apart % sharers,
                   group = blockIdx.x / (apart * sharers) * apart + blockIdx.x % apart;
    float sum = 0;
#pragma unroll 3
    for (unsigned round = 0; round < rounds; round++)
        sum += total(__ldcg(data + (group * 4 + (round + rank * lag) % 4) * blockDim.x + threadIdx.x));
    keep(sum, out);
}

__constant__ float table[16384];

// Each warp looks up `distinct` random entries at a time among the first `count`.
extern "C" __global__ void look_up(float *out, unsigned count, unsigned distinct, int rounds)
{
    float sum = 0;
    unsigned key = thread_number() / 32 * 32 + threadIdx.x % distinct;
#pragma unroll 4
    for (int round = 0; round < rounds; round++) {
        key = key * 1664525 + 1013904223;
        sum += table[(key >> 12) & (count - 1)];
    }
    keep(sum, out);
}

// All warps go through the first `count` entries in order, every `step`th.
extern "C" __global__ void walk_table(float *out, unsigned count, unsigned step, int rounds)
{
    float sum = 0;
#pragma unroll 4
    for (int round = 0; round < rounds; round++)
        sum += table[round * step & (count - 1)];
    keep(sum, out);
}

// Updates `count` words of local memory, with one index for a warp or one for each lane.
extern "C" __global__ void frames(float *out, unsigned count, unsigned lane_step, int rounds)
{
    float frame[256];
    for (unsigned i = 0; i < count; i++)
        frame[i] = float(i);
    for (int round = 0; round < rounds; round++)
        frame[(round * 7 + threadIdx.x * lane_step) & (count - 1)] += 1;
    keep(frame[rounds & (count - 1)], out);
}
