package plugin

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/cape-multipath/multipath/feedback"
	"github.com/cape-multipath/multipath/plugin/internal/report"
)

func init() { register(newInspectCommand) }

func newInspectCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "inspect REPORT",
		Short: "List the queries and actions in a CAPE report",
		Long: `inspect lists what a sample asked about the machine and what it did, from the
API log of one CAPE JSON report: plain, gzipped or zipped. It runs nothing.`,
		Example: "  multipath inspect /opt/CAPEv2/storage/analyses/42/reports/report.json",
		Args:    cobra.ExactArgs(1),
	}
	asJSON := cmd.Flags().Bool("json", false, "print JSON, with system libraries' own calls too")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		file, err := os.Open(args[0])
		if err != nil {
			return err
		}
		defer file.Close()
		log, err := feedback.ReadReport(file)
		if err != nil {
			return fmt.Errorf("%s: %w", args[0], err)
		}
		if *asJSON {
			return report.InspectionJSON(cmd.OutOrStdout(), log)
		}
		return report.Inspection(cmd.OutOrStdout(), log)
	}
	return cmd
}
