// Prints how a card is laid out: its GPCs, where a launch's first blocks go, and L2's latency by SM, by address, and by
// what was last done to a line.
#include <algorithm>
#include <cstdio>
#include <vector>

__device__ inline unsigned sm_number()
{
    unsigned sm;
    asm volatile("mov.u32 %0, %%smid;" : "=r"(sm));
    return sm;
}

__global__ void place(unsigned *sms, unsigned *starts)
{
    unsigned now;
    asm volatile("mov.u32 %0, %%globaltimer_lo;" : "=r"(now));
    sms[blockIdx.x] = sm_number();
    starts[blockIdx.x] = now;
    for (const long long end = clock64() + 20000; clock64() < end;)
        continue;
}

// An atomic goes to its line's home, whatever copies there are.
__global__ void time_lines(unsigned *data, unsigned *cycles, unsigned sm, unsigned count, unsigned stride, bool atomic)
{
    if (sm_number() != sm)
        return;
    for (unsigned i = 0, *at = data; i < count; i++, at += stride) {
        unsigned least = ~0u;
        for (int round = 0; round < 4; round++) {
            const unsigned start = clock(), value = atomic ? atomicAdd(at, 0) : __ldcg(at);
            if (value)
                return;
            least = min(least, unsigned(clock()) - start);
        }
        cycles[i] = least;
    }
}

// Letters name what a warp does to each of 32 lines, one after another; see `histories`.
__global__ void visit(unsigned *data, unsigned *cycles, unsigned sm, char what, unsigned word)
{
    __shared__ volatile unsigned sink;
    if (sm_number() != sm)
        return;
#pragma unroll 1
    for (unsigned i = 0; i < 32; i++) {
        unsigned *at = data + i * 32 + word;
        if (what == 'w' || what == 'p')
            *at = 0;
        if (what == 's' || what == 'q')
            at[threadIdx.x % 8] = 0;
        if (what == 'a')
            atomicAdd(at, 0);
        if (what == 'w' || what == 's' || what == 'a')
            continue;
        __nanosleep(2000);
        const unsigned start = clock();
        sink = what == 'v' ? *(volatile unsigned *)at : what == 'r' ? __ldcg(at) : __ldca(at);
        cycles[i] = unsigned(clock()) - start;
    }
}

__global__ void evict(const uint4 *data, unsigned *out)
{
    if (data[blockIdx.x * blockDim.x + threadIdx.x].x)
        *out = 0;
}

static void print(const char *name, unsigned number, const unsigned *values, unsigned count)
{
    std::vector<unsigned> host(count);
    cudaMemcpy(host.data(), values, count * sizeof *values, cudaMemcpyDeviceToHost);
    printf("%s %u:", name, number);
    for (unsigned value : host)
        printf(" %u", value);
    puts("");
}

static void place_clusters(unsigned *out, unsigned size, unsigned blocks)
{
    cudaLaunchAttribute shape = {cudaLaunchAttributeClusterDimension};
    shape.val.clusterDim = {size, 1, 1};
    const cudaLaunchConfig_t launch = {blocks, 1024, 0, nullptr, &shape, 1};
    cudaLaunchKernelEx(&launch, place, out, out + 4096);
    print("SMs of clusters of", size, out, blocks);
    print("their starts", size, out + 4096, blocks);
}

// Steps from cold caches. Each is a place (H beside the lines' home, F far from it), what is done there, and to which
// sector: r reads, v reads as volatile, w writes a word, s writes a sector, a is an atomic; p and q write as w and s
// do, and read back through L1. The last step is timed.
static void histories(unsigned *data, unsigned *out, int sms, unsigned home, unsigned far)
{
    enum { FLUSHED = 256 << 20 };
    uint4 *other;
    cudaMalloc(&other, FLUSHED);
    cudaMemset(other, 0, FLUSHED);
    for (const char *steps :
         {"Hr0",       "Fr0",       "Hr0Hr0",    "Fr0Fr0",    "Fr0Hr0",    "Hr0Fr0",    "Fr0Fv0",    "Hr0Hv0",
          "Hr0Hr1",    "Hr0Hr2",    "Fr0Fr1",    "Fr0Fr2",    "Hr0Fr0Fr1", "Fr0Hw0Fr0", "Fr0Hw0Fr1", "Fr0Fr2Hw0Fr2",
          "Fr0Hs0Fr0", "Fr0Fw0Fr0", "Fr0Fw0Fr1", "Fr0Fs0Fr0", "Fr0Fa0Fr0", "Fr0Fa0Fr1", "Fr0Ha0Fr0", "Fs0Fr0",
          "Fs0Hr0",    "Hs0Fr0",    "Hs0Hr0",    "Hw0Hr0",    "Fw0Fr0",    "Ha0Hr0",    "Ha0Hr1",    "Hw0Hr1",
          "Hs0Hr1",    "Hp0",       "Hq0",       "Hr0Hp0"}) {
        evict<<<FLUSHED / 16 / 256, 256>>>(other, out);
        for (const char *step = steps; *step; step += 3)
            visit<<<sms, 8>>>(data, out, step[0] == 'H' ? home : far, step[1], (step[2] - '0') * 8);
        print(steps, 0, out, 32);
    }
}

int main()
{
    unsigned *data, *out;
    int sms;
    cudaDeviceGetAttribute(&sms, cudaDevAttrMultiProcessorCount, 0);
    cudaMalloc(&data, 4 << 20);
    cudaMalloc(&out, 1 << 16);
    cudaMemset(data, 0, 4 << 20);
    for (unsigned threads = 1024; threads >= 64; threads /= 4) {
        place<<<sms * 2048 / threads, threads>>>(out, out + 8192);
        print("SMs of blocks of", threads, out, sms * 2048 / threads);
    }
    for (unsigned size = 2; size <= 8; size *= 2)
        place_clusters(out, size, 1024);
    for (int sm = 0; sm < sms; sm++) {
        time_lines<<<sms, 1>>>(data, out, sm, 64, 1024 + 128, true);
        print("atomics 4.5 KiB apart from SM", sm, out, 64);
        time_lines<<<sms, 1>>>(data, out, sm, 64, 1024 + 128, false);
        print("loads 4.5 KiB apart from SM", sm, out, 64);
    }
    for (int sm = 0; sm < 16; sm += 2) {
        time_lines<<<sms, 1>>>(data, out, sm, 2048, 32, true);
        print("atomics on each line from SM", sm, out, 2048);
    }
    std::vector<unsigned> cycles(sms);
    for (int sm = 0; sm < sms; sm++)
        time_lines<<<sms, 1>>>(data, out + sm, sm, 1, 0, true);
    cudaMemcpy(cycles.data(), out, sms * sizeof *out, cudaMemcpyDeviceToHost);
    const auto ends = std::minmax_element(cycles.begin(), cycles.end());
    histories(data, out, sms, ends.first - cycles.begin(), ends.second - cycles.begin());
    return cudaDeviceSynchronize() != cudaSuccess;
}
