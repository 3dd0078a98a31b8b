package plugin

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/cape-multipath/multipath/plugin/internal/install"
)

func init() { register(newUninstallCommand) }

func newUninstallCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:               "uninstall CAPE_DIR",
		Short:             "Take multipath's files out of a CAPE checkout",
		Long:              "Take out of a CAPE checkout all that install added, but for files that you have edited.",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs),
	}
	dryRun := cmd.Flags().Bool("dry-run", false, "list the changes and make none")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		report, err := install.Uninstall(args[0], *dryRun)
		if err != nil {
			return err
		}
		out := cmd.OutOrStdout()
		report.List(out)
		switch {
		case report.Previous == "":
			fmt.Fprintf(out, "multipath is not installed in %s.\n", args[0])
		case *dryRun:
			fmt.Fprintln(out, dryRunDone)
		default:
			fmt.Fprintf(out, "multipath %s is removed from %s.\n", report.Previous, args[0])
			report.Advise(out, "sudo rm -f "+install.WebDropIn+"\nsudo systemctl daemon-reload")
			fmt.Fprintln(out, "CAPE's web service will not start while DJANGO_SETTINGS_MODULE names multipath_web.settings.")
		}
		return nil
	}
	return cmd
}
