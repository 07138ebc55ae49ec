# pip install trustalarm 'litellm[proxy]'
# export MODEL_URL=http://127.0.0.1:8080/v1 LITELLM_MASTER_KEY=sk-... LITELLM_LOCAL_MODEL_COST_MAP=True
# litellm --config litellm_proxy.yaml --host 127.0.0.1
model_list:
  - model_name: local
    litellm_params:
      model: openai/local
      api_base: os.environ/MODEL_URL
      api_key: none

guardrails:
  - guardrail_name: trustalarm
    litellm_params:
      guardrail: trustalarm.integrations.litellm.TrustAlarmGuardrail
      mode: post_call
      default_on: true
      on_flag: raise
