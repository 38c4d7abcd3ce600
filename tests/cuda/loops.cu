// Loops of equal launches, which must give what they would if each were run.
#include "expect.cuh"

constexpr int N = 1 << 16, ROUNDS = 12;
__constant__ int factor;

__global__ void scale(const int *in, int *out)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    out[i] = in[i] * factor;
}

__global__ void count(int *data)
{
    data[blockIdx.x * blockDim.x + threadIdx.x]++;
}

// What it reads through one pointer, and steers by, it has written through the other.
__global__ void follow(const volatile int *in, int *out, int *found)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    out[i] = i;
    found[in[i]] = 7;
}

static int last_of(const int *data)
{
    int value;
    cudaMemcpy(&value, data + N - 1, sizeof value, cudaMemcpyDeviceToHost);
    return value;
}

static void scale_often(const int *in, int *out, int by)
{
    cudaMemcpyToSymbol(factor, &by, sizeof by);
    for (int round = 0; round < ROUNDS; round++)
        scale<<<N / 256, 256>>>(in, out);
}

int main()
{
    int *in, *out;
    cudaMalloc(&in, N * sizeof *in);
    cudaMalloc(&out, N * sizeof *out);
    cudaMemset(in, 0, N * sizeof *in);
    for (int round = 0; round < ROUNDS; round++)
        count<<<N / 256, 256>>>(in);
    EXPECT(last_of(in), ROUNDS);
    scale_often(in, out, 2);
    EXPECT(last_of(out), 2 * ROUNDS);
    scale_often(in, out, 3);
    EXPECT(last_of(out), 3 * ROUNDS);
    cudaMemset(out, 0, N * sizeof *out);
    scale_often(in, out, 3);
    EXPECT(last_of(out), 3 * ROUNDS);
    count<<<N / 256, 256>>>(in);
    scale_often(in, out, 3);
    EXPECT(last_of(out), 3 * (ROUNDS + 1));
    cudaMemset(in, 0x7f, N * sizeof *in);
    follow<<<N / 256, 256>>>(in, in, out);
    EXPECT(last_of(out), 7);
    return verdict();
}
