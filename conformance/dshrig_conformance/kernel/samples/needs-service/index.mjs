export const name = 'dshrig-kernel-needs-service'
export const inject = ['tools', 'kernelAbsentService']

export function apply() {
  console.error('<<applied>>')
}
