-- The highlight groups. A colour scheme may define any of them.

local LINKS = {
  TineYou = "Title",
  TineAgent = "Function",
  TineTitle = "Title",
  TineDim = "Comment",
  TineKey = "Special",
  TineButton = "Special",
  TineOk = "DiagnosticOk",
  TineRunning = "DiagnosticInfo",
  TineWarning = "DiagnosticWarn",
  TineError = "DiagnosticError",
  TineAdded = "Added",
  TineRemoved = "Removed",
  TineChanged = "Changed",
  TineAddedLine = "DiffAdd",
  TineRemovedLine = "DiffDelete",
  TineNote = "DiagnosticInfo",
  TineCode = "CursorLine",
  TineMatch = "Search",
  TineSelected = "Visual",
  TineBar1 = "DiagnosticInfo",
  TineBar2 = "DiagnosticWarn",
  TineBar3 = "DiagnosticHint",
  TineBar4 = "DiagnosticError",
  TineBar5 = "Statement",
  TineBar6 = "DiagnosticOk",
}

return function()
  for group, link in pairs(LINKS) do
    vim.api.nvim_set_hl(0, group, { link = link, default = true })
  end
end
