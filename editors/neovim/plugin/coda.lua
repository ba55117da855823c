if vim.g.loaded_coda then
  return
end
vim.g.loaded_coda = true

vim.api.nvim_create_user_command("Coda", function(call)
  require("coda").run(call.fargs)
end, {
  nargs = "*",
  bar = true,
  desc = "Park a thread of work, or pick one up",
  complete = function(lead)
    return vim.tbl_filter(function(name)
      return vim.startswith(name, lead)
    end, require("coda").names())
  end,
})

vim.api.nvim_create_autocmd("FileType", {
  group = vim.api.nvim_create_augroup("coda", {}),
  pattern = "markdown",
  callback = function(event)
    require("coda.server").attach(event.buf)
  end,
})
