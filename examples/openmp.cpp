// Regions in C++ with OpenMP. Each thread gets a row, and needs no set-up:
//
//     tally stat --regions -- ./openmp
#include <tally.h>

#include <iostream>
#include <string>
#include <vector>

int main()
{
    const int size = 1 << 20;
    std::vector<double> cells(size, 1);
    double sum = 0;
    for (int step = 1; step <= 2; step++) {
#pragma omp parallel reduction(+ : sum)
        {
            TALLY_SCOPE(("step " + std::to_string(step)).c_str());
#pragma omp for nowait
            for (int i = 0; i < size; i++)
                sum += cells[i] * step;
        }
    }
    std::cout << sum / size << '\n';
}
