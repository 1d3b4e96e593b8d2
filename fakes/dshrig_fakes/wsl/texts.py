"""What the launcher says. A text that a language lacks here is shown in English."""

ENGLISH = {
    "no such distribution": "There is no distribution with the supplied name.",
    "no distributions": "Windows Subsystem for Linux has no installed distributions.\n"
    "Install one with 'wsl.exe --install <Distro>'.",
    "no such user": "User not found.",
    "too many terminals": "Too many terminals are open.",
    "failed": "The operation could not be started.",
    "invalid value": "The parameter is incorrect. ",
    "invalid argument": "Invalid command line argument: {}\nSee 'wsl.exe --help'.",
    "missing value": "Argument {} is missing a required parameter.",
    "usage": "Usage: wsl.exe [Argument] [Options...] [CommandLine]",
    "code": "Error code: {}",
    "proxy": "A localhost proxy configuration was detected but not mirrored into WSL. "
    "WSL in NAT mode does not support localhost proxies.",
    "list": "Windows Subsystem for Linux Distributions:",
    "default": "(Default)",
    "version": "{} version: {}",
    "kernel version": "Kernel version: {}",
}
CHINESE = {
    "no such distribution": "不存在具有所提供名称的分发。",
    "code": "错误代码: {}",
    "proxy": "检测到 localhost 代理配置，但未镜像到 WSL。NAT 模式下的 WSL 不支持 localhost 代理。",
    "default": "(默认值)",
    "version": "{} 版本: {}",
    "kernel version": "内核版本: {}",
}
LOCALES = {"en-US": ENGLISH, "zh-CN": ENGLISH | CHINESE}
