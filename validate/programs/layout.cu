// Prints how a card is laid out: its GPCs, where a launch's first blocks go, and L2's latency by SM and by address.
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
    return cudaDeviceSynchronize() != cudaSuccess;
}
