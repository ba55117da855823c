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

-- A code action or a lens does what the subcommand does.
for _, name in ipairs({ "park", "supersede", "commit", "discard", "resume" }) do
  vim.lsp.commands["coda." .. name] = function(command)
    require("coda").act(command)
  end
end

local group = vim.api.nvim_create_augroup("coda", {})

vim.api.nvim_create_autocmd("FileType", {
  group = group,
  pattern = "markdown",
  callback = function(event)
    require("coda.server").attach(event.buf)
  end,
})

-- A record may come from anyone, and its last lines are not to set any option.
vim.api.nvim_create_autocmd("BufReadPre", {
  group = group,
  pattern = "*.md",
  callback = function(event)
    local is_read, top = pcall(vim.fn.readfile, event.match, "", 20)
    local has_flag = is_read and vim.fn.match(top, "^next_action_flag:") >= 0
    if has_flag or event.match:find("/parked/[^/]*$") or event.match:find("/wrapup/copies/") then
      vim.bo[event.buf].modeline = false
    end
  end,
})

vim.api.nvim_create_autocmd({ "BufEnter", "BufWritePost" }, {
  group = group,
  pattern = "*.md",
  callback = function()
    require("coda.server").tell_unsaved()
  end,
})
