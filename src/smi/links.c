/* SPDX-License-Identifier: MIT */
/* topo -m, and nvlink -s, -e and -gt d. AMD's xGMI is shown as NVLink would be. */
#include <inttypes.h>

#include "linux/sysroot.h"
#include "live/topology.h"
#include "smi/mode.h"
#include "util/alloc.h"

#define NIC_CLASS "/sys/class/infiniband"
#define VENDOR_MELLANOX 0x15b3
/* Up to this driver, nvidia-smi prints nothing at all for a GPU without NVLink. */
#define LAST_SILENT_DRIVER 550

static struct sampled_gpu sampled(const struct smi_gpu *gpu)
{
	return (struct sampled_gpu){ gpu->entry, gpu->row };
}

static enum smi_exit prepare_topo(const struct smi_options *options,
				  struct sampler_request *request, UNUSED struct buffer *header)
{
	if (!options->link_report)
		return smi_complain(SMI_USAGE, "ERROR: Option topo needs -m.");
	topology_needs(&request->fields, false);
	field_set_add(&request->fields, GPU_CPUS);
	field_set_add(&request->fields, GPU_NUMA_AFFINITY);
	field_set_add(&request->fields, GPU_NUMA_OWN);
	return SMI_OK;
}

/* A Mellanox adapter, dressed as a GPU so that the way to it is found like any other. */
struct nic {
	char name[64];
	struct gpu_entry entry;
	struct value row[GPU_FIELD_COUNT];
};

/* mlx5_9 comes before mlx5_10. */
static int compare_nics(const void *a, const void *b)
{
	const char *first = ((const struct nic *)a)->name, *second = ((const struct nic *)b)->name;

	return (int)strlen(first) - (int)strlen(second) ?: strcmp(first, second);
}

static size_t find_nics(struct nic **nics)
{
	AUTO(closedirp) DIR *dir = sysroot_opendir(NIC_CLASS);
	size_t count = 0, capacity = 0;

	for (const struct dirent *entry; dir && (entry = readdir(dir));) {
		struct nic nic = { .entry.gpu.on_pci = true };
		char *path = nic.entry.gpu.path, *below;
		uint64_t vendor;
		int64_t node;

		if (!text_copy(nic.name, sizeof(nic.name), entry->d_name) ||
		    text_plain_length(nic.name, strlen(nic.name)) != strlen(nic.name) ||
		    sysroot_follow(PATHF(NIC_CLASS "/%s", nic.name), path) < 0 ||
		    !(below = strstr(path, "/infiniband/")))
			continue;
		*below = '\0';
		if (sysroot_read_hex(PATHF("%s/vendor", path), &vendor) < 0 ||
		    vendor != VENDOR_MELLANOX)
			continue;
		if (sysroot_read_int(PATHF("%s/numa_node", path), &node) == 0 && node >= 0)
			nic.row[GPU_NUMA] = value_number(node);
		*nics = xreserve(*nics, &capacity, count + 1, sizeof(nic));
		(*nics)[count++] = nic;
	}
	if (count > 1)
		qsort(*nics, count, sizeof(**nics), compare_nics);
	return count;
}

static void print_route(struct buffer *out, struct sampled_gpu from, struct sampled_gpu to)
{
	static const char *const words[] = {
		[PATH_SWITCH] = "PIX", [PATH_SWITCHES] = "PXB", [PATH_BRIDGE] = "PHB",
		[PATH_NUMA] = "NODE",  [PATH_SYSTEM] = "SYS",
	};
	const struct peer route = topology_route(from, to);

	if (from.entry == to.entry)
		buffer_add_text(out, " X ");
	else if (!value_ok(&route.path))
		buffer_add_text(out, "N/A");
	else if (route.path.number <= PATH_XGMI)
		buffer_printf(out, "NV%" PRId64, value_number_or(&route.n_links, 1));
	else
		buffer_add_text(out, words[route.path.number]);
	buffer_add_char(out, '\t');
}

static void print_routes(struct buffer *out, struct sampled_gpu from, const struct smi_view *view,
			 const struct nic *nics, size_t n_nics)
{
	for (size_t i = 0; i < view->n_gpus; i++)
		print_route(out, from, sampled(&view->gpus[i]));
	for (size_t i = 0; i < n_nics; i++)
		print_route(out, from, (struct sampled_gpu){ &nics[i].entry, nics[i].row });
}

static void print_number(struct buffer *out, const struct value *value, int64_t unit)
{
	if (value_ok(value))
		buffer_printf(out, "%" PRId64, value->number / unit);
	else
		buffer_add_text(out, "N/A");
}

static void print_topo(UNUSED const struct smi_options *options, const struct smi_view *view,
		       struct buffer *out)
{
	const struct smi_gpu *const end = view->gpus + view->n_gpus;
	AUTO(freep) struct nic *nics = NULL;
	const size_t n_nics = find_nics(&nics);

	/* nvidia-smi underlines the header in a pipe too, and parsers strip just these bytes. */
	buffer_add_text(out, "\t\033[4m");
	for (const struct smi_gpu *gpu = view->gpus; gpu < end; gpu++)
		buffer_printf(out, "GPU%" PRId64 "\t", gpu->index);
	for (size_t i = 0; i < n_nics; i++)
		buffer_printf(out, "NIC%zu\t", i);
	buffer_add_text(out, "CPU Affinity\tNUMA Affinity\tGPU NUMA ID\033[0m\n");
	for (const struct smi_gpu *gpu = view->gpus; gpu < end; gpu++) {
		const struct value *row = gpu->row;

		buffer_printf(out, "GPU%" PRId64 "\t", gpu->index);
		print_routes(out, sampled(gpu), view, nics, n_nics);
		buffer_printf(out, "%s\t", value_ok(&row[GPU_CPUS]) ? row[GPU_CPUS].text : "N/A");
		if (value_ok(&row[GPU_NUMA_AFFINITY]))
			buffer_add_text(out, row[GPU_NUMA_AFFINITY].text);
		else
			print_number(out, &row[GPU_NUMA], 1);
		buffer_add_text(out, "\t\t");
		print_number(out, &row[GPU_NUMA_OWN], 1);
		buffer_add_char(out, '\n');
	}
	for (size_t i = 0; i < n_nics; i++) {
		buffer_printf(out, "NIC%zu\t", i);
		print_routes(out, (struct sampled_gpu){ &nics[i].entry, nics[i].row }, view, nics,
			     n_nics);
		buffer_add_text(out, "\t\t\t\n");
	}
	buffer_add_text(
		out,
		"\nLegend:\n\n"
		"  X    = Self\n"
		"  SYS  = Connection traversing PCIe as well as the SMP interconnect between NUMA nodes (e.g., QPI/UPI)\n"
		"  NODE = Connection traversing PCIe as well as the interconnect between PCIe Host Bridges within a NUMA node\n"
		"  PHB  = Connection traversing PCIe as well as a PCIe Host Bridge (typically the CPU)\n"
		"  PXB  = Connection traversing multiple PCIe bridges (without traversing the PCIe Host Bridge)\n"
		"  PIX  = Connection traversing at most a single PCIe bridge\n"
		"  NV#  = Connection traversing a bonded set of # NVLinks\n");
	for (size_t i = 0; i < n_nics; i++)
		buffer_printf(out, "%s  NIC%zu: %s\n", i ? "" : "\nNIC Legend:\n\n", i,
			      nics[i].name);
}

static enum smi_exit prepare_nvlink(const struct smi_options *options,
				    struct sampler_request *request, UNUSED struct buffer *header)
{
	if (!options->link_report)
		return smi_complain(SMI_USAGE, "ERROR: Option nvlink needs -s, -e or -gt d.");
	field_set_add(&request->fields, GPU_NAME);
	field_set_add(&request->fields, GPU_UUID);
	field_set_add(&request->fields, GPU_LINKS_LISTED);
	if (options->link_report == 'g') {
		field_set_add(&request->fields, GPU_LINKS_TX);
		field_set_add(&request->fields, GPU_LINKS_RX);
		/* Only the counters are printed, so there is no rate to wait for. */
		request->window = 0;
	} else {
		field_set_add(&request->fields,
			      options->link_report == 'e' ? GPU_LINKS_ERRORS : GPU_LINKS_SPEED);
	}
	return SMI_OK;
}

static void print_count(struct buffer *out, size_t number, const char *title,
			const struct value *count, bool in_kibibytes)
{
	buffer_printf(out, "\t Link %zu: %s: ", number, title);
	print_number(out, count, in_kibibytes ? 1024 : 1);
	buffer_add_text(out, in_kibibytes && value_ok(count) ? " KiB\n" : "\n");
}

static void print_link(struct buffer *out, char report, size_t number, const struct link *link)
{
	static const char *const titles[2][LINK_ERROR_KINDS] = {
		{ "Replay Errors", "Recovery Errors", "CRC Errors" },
		{ "Rx Errors", "Total link recovery events", "Symbol Errors" },
	};
	char speed[NUMBER_SIZE];

	if (report == 'e') {
		for (size_t i = 0; i < LINK_ERROR_KINDS; i++)
			print_count(out, number, titles[link->counts_symbols][i], &link->errors[i],
				    false);
		buffer_add_char(out, '\n');
	} else if (report == 'g') {
		print_count(out, number, "Data Tx", &link->sent, true);
		print_count(out, number, "Data Rx", &link->received, true);
	} else if (value_ok(&link->speed) && link_works(link)) {
		unit_format(speed, unit_info(UNIT_BANDWIDTH, false), link->speed.number);
		buffer_printf(out, "\t Link %zu: %s GB/s\n", number, speed);
	} else {
		buffer_printf(out, "\t Link %zu: %s\n", number,
			      value_ok(&link->state) && !link_works(link) ? "<inactive>" : "N/A");
	}
}

/* What nvidia-smi says in place of the links, or NULL. */
static const char *excuse(const struct value *listed, const struct link *links, size_t n_links)
{
	if (listed->state == VALUE_UNSUPPORTED)
		return "Device does not have or support Nvlink";
	if (!value_ok(listed))
		return "NVML: Unable to retrieve Nvlink information";
	if (n_links == 0)
		return "Nvlink queries are not supported for Devices in MIG mode";
	for (size_t i = 0; i < n_links; i++)
		if (link_works(&links[i]) || !value_ok(&links[i].state))
			return NULL;
	return "NVML: Unable to retrieve Nvlink information as all links are inActive";
}

static void print_nvlink(const struct smi_options *options, const struct smi_view *view,
			 struct buffer *out)
{
	for (const struct smi_gpu *gpu = view->gpus; gpu < view->gpus + view->n_gpus; gpu++) {
		const struct value *name = &gpu->row[GPU_NAME];
		const struct link *links;
		const size_t n_links = topology_links(sampled(gpu), &links);
		const char *instead = excuse(&gpu->row[GPU_LINKS_LISTED], links, n_links);
		char uuid[SMI_UUID_SIZE];

		if (gpu->row[GPU_LINKS_LISTED].state == VALUE_UNSUPPORTED && gpu->driver_branch &&
		    gpu->driver_branch <= LAST_SILENT_DRIVER)
			continue;
		buffer_printf(out, "GPU %" PRId64 ": %s (UUID: %s)\n", gpu->index,
			      value_ok(name) ? name->text : "N/A", smi_uuid(uuid, gpu) ?: "N/A");
		if (instead)
			buffer_printf(out, "%s\n", instead);
		/* Health checks take any inactive link for a fault, and an MI300 has a spare port.
		 */
		for (size_t i = 0; i < n_links && !instead; i++)
			if (gpu->is_nvidia || value_number_or(&links[i].state, LINK_UP) != LINK_OFF)
				print_link(out, options->link_report, i, &links[i]);
	}
}

enum smi_exit smi_check_links(const struct smi_view *view)
{
	for (const struct smi_gpu *gpu = view->gpus; gpu < view->gpus + view->n_gpus; gpu++) {
		const struct link *links;
		const size_t n_links = topology_links(sampled(gpu), &links);

		for (size_t i = 0; i <= n_links; i++) {
			const struct value *value =
				i < n_links ? &links[i].state : &gpu->row[GPU_LINKS_LISTED];

			if (value->state == VALUE_DENIED || value->state == VALUE_INVALID)
				return value->state == VALUE_DENIED ? SMI_DENIED : SMI_OTHER;
		}
	}
	return SMI_OK;
}

const struct smi_mode smi_topo = { .prepare = prepare_topo, .print = print_topo };
const struct smi_mode smi_nvlink = { .prepare = prepare_nvlink, .print = print_nvlink };
