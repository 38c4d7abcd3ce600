// The runtime API: what calls do, and how they refuse.
#include <cstring>
#include <thread>

#include "expect.cuh"

__device__ int counter = 5;
__constant__ int table[4];
__managed__ int shared_with_host = 3;

__global__ void add(int *data, int value)
{
    data[blockIdx.x * blockDim.x + threadIdx.x] += value;
}

__global__ void store_sum(int *out, long long one, long long other)
{
    *out = one + other;
}

__global__ void use_symbols()
{
    counter += table[2] * shared_with_host++;
}

__global__ void __launch_bounds__(64) bounded(int *data)
{
    extern __shared__ int room[];
    __shared__ int fixed[256];
    room[threadIdx.x] = fixed[threadIdx.x] = threadIdx.x;
    __syncthreads();
    *data = room[3] + fixed[4];
}

__global__ void fetch(cudaTextureObject_t line, cudaTextureObject_t plane, float *out)
{
    out[0] = tex1Dfetch<float>(line, 2);
    out[1] = tex2D<float>(plane, 1.0f, 1.5f);
}

static void memory()
{
    int host[8] = {1, 2, 3, 4, 5, 6, 7, 8}, back[8] = {}, *device, *pinned, *mapped;
    size_t pitch;
    OK(cudaMalloc(&device, 0));
    EXPECT(device == nullptr, true);
    REFUSED(cudaMalloc(&device, size_t(1) << 50), cudaErrorMemoryAllocation);
    OK(cudaMallocPitch(&device, &pitch, 16, 2));
    EXPECT(pitch, 512);
    OK(cudaMemcpy2D(device, pitch, host, 16, 16, 2, cudaMemcpyHostToDevice));
    OK(cudaMemset2D(device + 1, pitch, 0, 4, 2));
    OK(cudaMemcpy2D(back, 16, device, pitch, 16, 2, cudaMemcpyDefault));
    EXPECT(back[4] * 100 + back[5] * 10 + back[6], 507);
    REFUSED(cudaMemcpy2D(back, 8, device, pitch, 16, 2, cudaMemcpyDefault), cudaErrorInvalidPitchValue);
    REFUSED(cudaMemcpy(back, nullptr, 4, cudaMemcpyDeviceToHost), cudaErrorInvalidValue);
    REFUSED(cudaMemcpy(back, device, 4, cudaMemcpyKind(9)), cudaErrorInvalidMemcpyDirection);
    REFUSED(cudaMemcpy(back, host, 4, cudaMemcpyHostToDevice), cudaErrorInvalidValue);
    REFUSED(cudaMemcpy(back, device, 4, cudaMemcpyHostToDevice), cudaErrorInvalidValue);
    REFUSED(cudaMemset(device, 0, 1 << 30), cudaErrorInvalidValue);
    OK(cudaMemcpy(nullptr, nullptr, 0, cudaMemcpyHostToDevice));

    cudaPointerAttributes about;
    OK(cudaPointerGetAttributes(&about, device + 1));
    EXPECT(about.type, cudaMemoryTypeDevice);
    OK(cudaPointerGetAttributes(&about, host));
    EXPECT(about.type, cudaMemoryTypeUnregistered);
    REFUSED(cudaFree(device + 1), cudaErrorInvalidValue);
    OK(cudaFree(device));
    REFUSED(cudaFree(device), cudaErrorInvalidValue);
    OK(cudaFree(nullptr));

    OK(cudaMallocHost(&pinned, 4));
    *pinned = 1;
    add<<<1, 1>>>(pinned, 2);
    OK(cudaDeviceSynchronize());
    EXPECT(*pinned, 3);
    OK(cudaFreeHost(pinned));

    std::vector<int> own(4096, 1);
    OK(cudaHostRegister(own.data(), 4 * own.size(), cudaHostRegisterMapped));
    REFUSED(cudaHostRegister(own.data(), 4 * own.size(), 0), cudaErrorHostMemoryAlreadyRegistered);
    OK(cudaHostGetDevicePointer(&mapped, own.data() + 1, 0));
    add<<<1, 1>>>(mapped, 6);
    OK(cudaDeviceSynchronize());
    EXPECT(own[1], 7);
    store_sum<<<1, 1>>>(mapped, 0, -1); // neither is a pointer into what is registered
    OK(cudaDeviceSynchronize());
    EXPECT(own[1], -1);
    OK(cudaHostUnregister(own.data()));
    REFUSED(cudaHostUnregister(own.data()), cudaErrorHostMemoryNotRegistered);
}

static void symbols()
{
    int value = 10;
    size_t size;
    OK(cudaMemcpyToSymbol(table, &value, 4, 8));
    use_symbols<<<1, 1>>>();
    OK(cudaMemcpyFromSymbol(&value, counter, 4));
    EXPECT(value, 35);
    EXPECT(shared_with_host, 4);
    OK(cudaGetSymbolSize(&size, table));
    EXPECT(size, 16);
    REFUSED(cudaMemcpyToSymbol(table, &value, 4, 16), cudaErrorInvalidValue);
    REFUSED(cudaMemcpyToSymbol(value, &value, 4), cudaErrorInvalidSymbol);
    REFUSED(cudaMemcpyToSymbol(table, &value, 4, 0, cudaMemcpyDeviceToHost), cudaErrorInvalidMemcpyDirection);
}

static void launches()
{
    int *data = managed<int>(2048), blocks = 0, one = 1;
    cudaFuncAttributes about;
    add<<<1, 1025>>>(data, 1);
    EXPECT(cudaPeekAtLastError(), cudaErrorInvalidValue);
    EXPECT(cudaGetLastError(), cudaErrorInvalidValue);
    add<<<0, 1>>>(data, 1);
    EXPECT(cudaGetLastError(), cudaErrorInvalidValue);
    bounded<<<1, 65, 1024>>>(data);
    EXPECT(cudaGetLastError(), cudaErrorInvalidValue);
    bounded<<<1, 64, 48 << 10>>>(data);
    EXPECT(cudaGetLastError(), cudaErrorInvalidValue);
    OK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, bounded, 64, 100 << 10));
    EXPECT(blocks, 0);
    REFUSED(cudaFuncSetAttribute(bounded, cudaFuncAttributeMaxDynamicSharedMemorySize, 227 << 10),
            cudaErrorInvalidValue);
    OK(cudaFuncSetAttribute(bounded, cudaFuncAttributeMaxDynamicSharedMemorySize, 100 << 10));
    bounded<<<1, 64, 100 << 10>>>(data);
    OK(cudaDeviceSynchronize());
    EXPECT(*data, 7);
    OK(cudaFuncGetAttributes(&about, bounded));
    EXPECT(about.sharedSizeBytes, 1024);
    EXPECT(about.maxThreadsPerBlock, 64);
    EXPECT(about.maxDynamicSharedSizeBytes, 100 << 10);
    OK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, bounded, 64, 100 << 10));
    EXPECT(blocks, 2);
    OK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, add, 96, 0));
    EXPECT(blocks, 21);
    void *arguments[] = {&data, &one};
    REFUSED(cudaLaunchCooperativeKernel((void *)add, 265, 1024, arguments), cudaErrorCooperativeLaunchTooLarge);
    std::thread([] { EXPECT(cudaSetDevice(64), cudaErrorInvalidDevice); }).join();
    OK(cudaGetLastError());
}

static void streams_and_graphs()
{
    int *data = managed<int>(64), calls = 0;
    float milliseconds = 0;
    cudaStream_t first, second;
    cudaEvent_t start, end, untimed;
    cudaGraph_t graph;
    cudaGraphExec_t instance;
    OK(cudaStreamCreate(&first));
    OK(cudaStreamCreateWithFlags(&second, cudaStreamNonBlocking));
    OK(cudaEventCreate(&start));
    OK(cudaEventCreate(&end));
    OK(cudaEventCreateWithFlags(&untimed, cudaEventDisableTiming));
    REFUSED(cudaEventElapsedTime(&milliseconds, start, end), cudaErrorInvalidResourceHandle);
    OK(cudaEventQuery(start));

    REFUSED(cudaStreamBeginCapture(nullptr, cudaStreamCaptureModeGlobal), cudaErrorStreamCaptureUnsupported);
    OK(cudaStreamBeginCapture(first, cudaStreamCaptureModeGlobal));
    add<<<1, 32, 0, first>>>(data, 1);
    OK(cudaEventRecord(untimed, first));
    OK(cudaStreamWaitEvent(second, untimed));
    add<<<1, 32, 0, second>>>(data, 10);
    OK(cudaEventRecord(untimed, second));
    OK(cudaStreamWaitEvent(first, untimed));
    OK(cudaLaunchHostFunc(
        first, [](void *count) { ++*static_cast<int *>(count); }, &calls));
    OK(cudaStreamEndCapture(first, &graph));
    OK(cudaGraphInstantiate(&instance, graph));
    OK(cudaGraphDestroy(graph));
    EXPECT(data[0] + calls, 0);

    OK(cudaEventRecord(start, first));
    OK(cudaGraphLaunch(instance, first));
    OK(cudaGraphLaunch(instance, first));
    OK(cudaEventRecord(end, first));
    OK(cudaEventRecord(untimed, first));
    while (cudaEventQuery(untimed) == cudaErrorNotReady)
        continue;
    EXPECT(data[31] * 10 + calls, 222);
    OK(cudaEventElapsedTime(&milliseconds, start, end));
    EXPECT(milliseconds > 0.004f, true);
    REFUSED(cudaEventElapsedTime(&milliseconds, start, untimed), cudaErrorInvalidResourceHandle);
    OK(cudaStreamDestroy(first));
}

static void textures()
{
    const float pixels[] = {0, 1, 2, 3, 10, 11, 12, 13};
    const cudaChannelFormatDesc format = cudaCreateChannelDesc<float>();
    float *data = managed<float>(8), *out = managed<float>(2);
    cudaResourceDesc linear = {cudaResourceTypeLinear}, image = {cudaResourceTypeArray};
    cudaTextureDesc sampling = {};
    cudaTextureObject_t line, plane;
    memcpy(data, pixels, sizeof pixels);
    linear.res.linear = {data, format, sizeof pixels};
    OK(cudaCreateTextureObject(&line, &linear, &sampling, nullptr));
    OK(cudaMallocArray(&image.res.array.array, &format, 4, 2));
    OK(cudaMemcpy2DToArray(image.res.array.array, 0, 0, pixels, 16, 16, 2, cudaMemcpyHostToDevice));
    sampling.filterMode = cudaFilterModeLinear;
    OK(cudaCreateTextureObject(&plane, &image, &sampling, nullptr));
    fetch<<<1, 1>>>(line, plane, out);
    OK(cudaDeviceSynchronize());
    EXPECT(out[0], 2);
    EXPECT(out[1], 10.5);
    OK(cudaDestroyTextureObject(plane));
    OK(cudaFreeArray(image.res.array.array));
}

static void device()
{
    cudaDeviceProp card;
    int value = 0;
    OK(cudaGetDeviceProperties(&card, 0));
    EXPECT(card.major * 10 + card.minor, 90);
    EXPECT(card.multiProcessorCount, 132);
    EXPECT(card.l2CacheSize, 50 << 20);
    EXPECT(card.sharedMemPerBlockOptin, 227 << 10);
    EXPECT(card.reservedSharedMemPerBlock, 1024);
    EXPECT(card.maxGridSize[2], 65535);
    EXPECT(card.cooperativeLaunch + card.clusterLaunch, 2);
    OK(cudaDeviceGetAttribute(&value, cudaDevAttrClockRate, 0));
    EXPECT(value, 1980000);
    REFUSED(cudaGetDeviceProperties(&card, 64), cudaErrorInvalidDevice);
    EXPECT(strcmp(cudaGetErrorString(cudaErrorMemoryAllocation), "out of memory"), 0);
    OK(cudaDeviceReset());
    OK(cudaMemcpyFromSymbol(&value, counter, 4));
    EXPECT(value, 5);
}

int main()
{
    memory();
    symbols();
    launches();
    streams_and_graphs();
    textures();
    device();
    return verdict();
}
