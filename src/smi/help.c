/* SPDX-License-Identifier: MIT */
#include "smi/columns.h"
#include "smi/mode.h"

void smi_help(void)
{
	fputs("Usage: gpuq smi [OPTION]...    or a link to gpuq named nvidia-smi\n"
	      "Print what nvidia-smi would, for one vendor's GPUs. It changes nothing.\n"
	      "\n"
	      "  (no option)                a summary table\n"
	      "  -L, --list-gpus            a line for each GPU\n"
	      "  --query-gpu=LIST           fields of GPUs; see --help-query-gpu\n"
	      "  --query-compute-apps=LIST  of processes; see --help-query-compute-apps\n"
	      "  --query-remapped-rows=LIST, --query-retired-pages=LIST  of worn memory\n"
	      "    --format=csv[,noheader][,nounits]\n"
	      "  -q [-x | -d SECTION,...]   a report, as text or XML\n"
	      "  dmon, pmon                 a stream of GPUs or of processes, with\n"
	      "    -d SECONDS, -c COUNT, -o D|T|DT, -s LETTERS (dmon: pucvmet; pmon: um)\n"
	      "  topo -m                    how the GPUs reach each other\n"
	      "  nvlink -s | -e | -gt d     speed, errors or data of each link\n"
	      "  -i, --id=LIST              GPUs by index, UUID, bus id or serial\n"
	      "  -l [SECONDS], -lms MS      repeat until interrupted\n"
	      "  -f, --filename=FILE        write to FILE\n"
	      "  --version                  versions of the driver and of CUDA\n"
	      "\n"
	      "GPUQ_DEVICE=amd chooses the GPUs. GPUQ_DEADLINE=10s waits longer for them.\n"
	      "\n"
	      "Examples:\n"
	      "  gpuq smi --query-gpu=index,memory.used --format=csv,noheader,nounits\n"
	      "  gpuq smi dmon -s pu -c 10\n",
	      stdout);
}

static const char *meaning(struct smi_source source)
{
	switch (source.style) {
	case STYLE_ABSENT:
		return "Accepted, but gpuq does not read it";
	case STYLE_ENABLED:
		return "Whether that is Enabled or Disabled";
	case STYLE_YES:
		return "Whether that is so: Yes or No";
	case STYLE_REASON:
		return "Whether that is what sets the clocks: Active or Not Active";
	case STYLE_COMPUTE_MODE:
		return "Who may compute on the GPU";
	case STYLE_CAPABILITY:
		return "CUDA compute capability, such as 9.0";
	case STYLE_PCI_ID:
		return "PCI id in hexadecimal: the device, then the vendor";
	case STYLE_TIMESTAMP:
		return "Local time of the sample";
	case STYLE_INDEX:
		return "Number of the GPU among its vendor's, from 0";
	case STYLE_COUNT:
		return "How many GPUs there are";
	case STYLE_PAGE_ADDRESS:
		return "Hardware address of the retired page";
	case STYLE_PAGE_TIME:
		return "When the page was retired, in seconds since 1970";
	case STYLE_PAGE_CAUSE:
		return "Why the page was retired: Single Bit ECC or Double Bit ECC";
	case STYLE_UUID:
		return "NVIDIA's id for the GPU; on other vendors, one made from its address";
	case STYLE_BUS_ID:
		return "PCI address, such as 00000000:0C:00.0";
	case STYLE_DOMAIN ... STYLE_SUB_CLASS:
		return "That part of the PCI address or class, in hexadecimal";
	default:
		return client_schema()->fields[source.field].help;
	}
}

/* Exporters take the first quoted word after each blank line for a name that they may ask for. */
static void print_catalog(const char *option, struct smi_catalog catalog)
{
	printf("List of valid properties to query for the switch \"%s\":\n", option);
	for (size_t i = 0; i < catalog.count; i++) {
		const struct smi_column *column = &catalog.columns[i];

		printf("\n\"%s\"", column->name);
		if (column->alias[0])
			printf(" or \"%s\"", column->alias);
		printf("\n%s.\n", meaning(column->source));
	}
}

void smi_help_gpu_query(void)
{
	print_catalog("--query-gpu", smi_gpu_catalog());
}

void smi_help_app_query(void)
{
	print_catalog("--query-compute-apps", smi_app_catalog());
}

void smi_help_remap_query(void)
{
	print_catalog("--query-remapped-rows", smi_remap_catalog());
}

void smi_help_page_query(void)
{
	print_catalog("--query-retired-pages", smi_page_catalog());
}
