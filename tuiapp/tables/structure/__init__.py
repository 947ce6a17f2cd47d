"""The tables among a sheet's rows: titles, headers, page breaks, settings, plates and footers."""
