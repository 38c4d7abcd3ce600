// Prints what contention does on a card: how blocks and rates are shared out, and the latency of reads under load.
#include <algorithm>
#include <cstdio>
#include <vector>

enum { BINS = 48, BIN_CYCLES = 50, MOST_BLOCKS = 4224 };

struct Life {
    unsigned sm, start, end;
};

__device__ Life lives[MOST_BLOCKS];
__device__ unsigned histogram[2][BINS];
__device__ volatile float sink;

__device__ inline unsigned now()
{
    unsigned time;
    asm volatile("mov.u32 %0, %%globaltimer_lo;" : "=r"(time));
    return time;
}

enum Work { READS_HBM, READS_L2, READS_L1, WRITES_L2, MULTIPLIES };

template <Work work> __global__ void live(float4 *data, int rounds)
{
    const unsigned start = now(), thread = blockIdx.x * blockDim.x + threadIdx.x;
    float sum = 0;
#pragma unroll 4
    for (int round = 0; round < rounds; round++) {
        float4 *at = data + (work == READS_HBM  ? thread + round * gridDim.x * blockDim.x
                             : work == READS_L1 ? (threadIdx.x + round * blockDim.x) % 2048
                                                : thread + round % 3 * gridDim.x * blockDim.x);
        if (work == WRITES_L2) {
            __stcg(at, {});
        } else if (work == MULTIPLIES) {
            for (int i = 0; i < 16; i++)
                sum = sum * sum + 1;
        } else {
            const float4 value = work == READS_L1 ? __ldca(at) : __ldcg(at);
            sum += value.x + value.y + value.z + value.w;
        }
    }
    if (sum == 0.5f)
        sink = sum;
    __syncthreads();
    unsigned sm;
    asm volatile("mov.u32 %0, %%smid;" : "=r"(sm));
    lives[blockIdx.x] = {sm, start, now()};
}

template <Work work> static void print_lives(const char *name, float4 *data, int blocks, int threads, int rounds)
{
    std::vector<Life> host(blocks);
    for (int i = 0; i < 2; i++)
        live<work><<<blocks, threads>>>(data, rounds);
    cudaMemcpyFromSymbol(host.data(), lives, blocks * sizeof(Life));
    unsigned first = ~0u;
    for (const Life &life : host)
        first = std::min(first, life.start);
    printf("SM, start and end in ns of %d blocks of %d that %s:", blocks, threads, name);
    for (const Life &life : host)
        printf(" %u,%u,%u", life.sm, life.start - first, life.end - first);
    puts("");
}

// Each warp has 512 B from HBM in flight, and may copy them. With `hits`, one warp of each block reads from L2 instead.
__global__ void loaded(float4 *data, const float4 *table, int rounds, unsigned copy_to, bool hits)
{
    __shared__ unsigned own[BINS];
    __shared__ volatile float arrived;
    if (threadIdx.x < BINS)
        own[threadIdx.x] = 0;
    __syncthreads();
    const bool probes = hits && threadIdx.x < 32;
    float4 *at = data + blockIdx.x * blockDim.x + threadIdx.x;
#pragma unroll 1
    for (int round = 0; round < rounds; round++, at += gridDim.x * blockDim.x) {
        const unsigned start = clock();
        const float4 value = __ldcg(probes ? table + (blockIdx.x * 4 + round % 4) * 32 + threadIdx.x : at);
        arrived = value.x + value.y + value.z + value.w;
        const unsigned cycles = unsigned(clock()) - start;
        if (copy_to && !probes)
            at[copy_to] = value;
        if (threadIdx.x % 32 == 0 && probes == hits && round >= rounds / 2)
            atomicAdd(own + min(cycles / BIN_CYCLES, BINS - 1), 1);
    }
    __syncthreads();
    if (threadIdx.x < BINS)
        atomicAdd(histogram[hits] + threadIdx.x, own[threadIdx.x]);
}

static void print_latencies(float4 *data, int sms, int threads, bool copies)
{
    unsigned counts[2][BINS] = {};
    cudaMemcpyToSymbol(histogram, counts, sizeof counts);
    for (int hits = 0; hits < 2; hits++)
        loaded<<<sms, threads>>>(data + (hits << 24), data + (1 << 26) - (1 << 16), 96, copies << 25, hits);
    cudaMemcpyFromSymbol(counts, histogram, sizeof counts);
    for (int hits = 0; hits < 2; hits++) {
        printf("Reads from %s by %d cycles, with %d warps that %s:", hits ? "L2" : "HBM", BIN_CYCLES, threads / 32,
               copies ? "copy" : "read");
        for (unsigned count : counts[hits])
            printf(" %u", count);
        puts("");
    }
}

int main()
{
    float4 *data;
    int sms;
    cudaDeviceGetAttribute(&sms, cudaDevAttrMultiProcessorCount, 0);
    cudaMalloc(&data, 1 << 30);
    cudaMemset(data, 0, 1 << 30);
    for (int blocks : {64, 128, 132, 200, 256, 264, 396, 512, 528, 792, 1024})
        print_lives<MULTIPLIES>("multiply", data, blocks, 256, 64);
    for (int blocks : {256, 512, 1024, 2048})
        print_lives<MULTIPLIES>("multiply", data, blocks, 64, 64);
    print_lives<READS_HBM>("read HBM", data, 8 * sms, 256, 32);
    print_lives<READS_L2>("read L2", data, 8 * sms, 256, 32);
    print_lives<READS_L1>("read L1", data, 8 * sms, 256, 64);
    print_lives<WRITES_L2>("write L2", data, 8 * sms, 256, 32);
    for (int copies = 0; copies < 2; copies++)
        for (int warps : {2, 8, 12, 16, 24, 32})
            print_latencies(data, sms, 32 * warps, copies);
    return cudaDeviceSynchronize() != cudaSuccess;
}
