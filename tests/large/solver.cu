// Conjugate gradients on a sparse matrix with ragged rows: a whole program, with gathers, reductions and a host in the
// loop.
#include <cstdio>
#include <vector>

__global__ void multiply(const int *starts, const int *columns, const float *x, float *y, int n)
{
    int row = blockIdx.x * blockDim.x + threadIdx.x;
    if (row >= n)
        return;
    float sum = 40 * x[row];
    for (int k = starts[row]; k < starts[row + 1]; k++)
        sum -= x[columns[k]] * rsqrtf(1.0f + (row ^ columns[k]) % 7);
    y[row] = sum;
}

__global__ void dot(const float *a, const float *b, float *total, int n)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    float sum = i < n ? a[i] * b[i] : 0;
    for (int distance = 16; distance; distance /= 2)
        sum += __shfl_down_sync(~0u, sum, distance);
    if (threadIdx.x % 32 == 0)
        atomicAdd(total, sum);
}

__global__ void combine(float *y, float a, const float *x, float b, int n)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n)
        y[i] = a * y[i] + b * x[i];
}

template <typename T> static T *on_card(const std::vector<T> &values)
{
    T *copy;
    cudaMalloc(&copy, values.size() * sizeof(T));
    cudaMemcpy(copy, values.data(), values.size() * sizeof(T), cudaMemcpyHostToDevice);
    return copy;
}

int main()
{
    const int n = 1 << 19, blocks = n / 256, rounds = 12;
    std::vector<int> starts{0}, columns;
    std::vector<float> right(n);
    for (int row = 0; row < n; row++) {
        for (int bit = 0; bit < 19; bit++) // both ends of an edge agree on whether it is there
            if ((row | 1 << bit) * 2654435761u >> 30 == 0)
                columns.push_back(row ^ 1 << bit);
        starts.push_back(columns.size());
        right[row] = row % 13 - 6;
    }
    int *row_starts = on_card(starts), *row_columns = on_card(columns);
    float *x = on_card(std::vector<float>(n)), *r = on_card(right), *p = on_card(right), *q = on_card(right),
          *total = on_card(std::vector<float>(1));
    auto product = [&](const float *a, const float *b) {
        float sum;
        cudaMemset(total, 0, sizeof sum);
        dot<<<blocks, 256>>>(a, b, total, n);
        cudaMemcpy(&sum, total, sizeof sum, cudaMemcpyDeviceToHost);
        return sum;
    };
    float first = product(r, r), residual = first;
    for (int round = 0; round < rounds; round++) {
        multiply<<<blocks, 256>>>(row_starts, row_columns, p, q, n);
        float step = residual / product(p, q), before = residual;
        combine<<<blocks, 256>>>(x, 1, p, step, n);
        combine<<<blocks, 256>>>(r, 1, q, -step, n);
        residual = product(r, r);
        combine<<<blocks, 256>>>(p, residual / before, r, 1, n);
    }
    printf("%s\n", residual < 1e-12f * first ? "converged" : "did not converge");
    return residual >= 1e-12f * first;
}
