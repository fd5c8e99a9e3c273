// A C program that calls CLBlast, on sizes that its tiles do not divide. It prints each result.
#include "host.h"

#define VECTOR handle, size_t, size_t  // a buffer, an offset, and a stride
enum { ROW_MAJOR = 101, AS_IS = 111, TRANSPOSED };
int CLBlastSaxpy(size_t, float, VECTOR, VECTOR, handle *, handle *);
int CLBlastSdot(size_t, handle, size_t, VECTOR, VECTOR, handle *, handle *);
int CLBlastSasum(size_t, handle, size_t, VECTOR, handle *, handle *);
int CLBlastSgemv(int, int, size_t, size_t, float, VECTOR, VECTOR, float, VECTOR, handle *,
                 handle *);
int CLBlastSgemm(int, int, int, size_t, size_t, size_t, float, VECTOR, VECTOR, float, VECTOR,
                 handle *, handle *);
int CLBlastSomatcopy(int, int, size_t, size_t, float, VECTOR, VECTOR, handle *, handle *);

int main(int count, char **arguments)
{
    const size_t m = count > 1 ? atoi(arguments[1]) : 37, n = m + 8, k = m - 6;
    open_device();
    handle a = numbers(m * k, 0), b = numbers(k * n, 0), c = numbers(m * n, 0);
    handle x = numbers(k, 0), y = numbers(m, 0), sum = numbers(1, 0), turned = numbers(m * k, 0);
    MUST(CLBlastSaxpy(k, 2, x, 0, 1, y, 0, 1, &queue, NULL));
    print(y, m);
    MUST(CLBlastSdot(k, sum, 0, x, 0, 1, y, 0, 1, &queue, NULL));
    print(sum, 1);
    MUST(CLBlastSasum(m * k, sum, 0, a, 0, 1, &queue, NULL));
    print(sum, 1);
    MUST(CLBlastSgemv(ROW_MAJOR, AS_IS, m, k, 1, a, 0, k, x, 0, 1, 0.5f, y, 0, 1, &queue, NULL));
    print(y, m);
    MUST(CLBlastSomatcopy(ROW_MAJOR, TRANSPOSED, m, k, 1, a, 0, k, turned, 0, m, &queue, NULL));
    print(turned, m * k);
    MUST(CLBlastSgemm(ROW_MAJOR, AS_IS, AS_IS, m, n, k, 1, a, 0, k, b, 0, n, 2, c, 0, n, &queue,
                      NULL));
    print(c, m * n);
}
